#include "cli/console/reports.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "cli/console/readable.hpp"
#include "common/failure.hpp"

namespace kopix::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Of integer pixels, an exact whole number.
Json number(const Contents& contents, double value, double remainder = 0) {
  if (!is_integer(contents.type) || !(std::abs(value) < 0x1p63)) return value;
  return static_cast<std::int64_t>(value) + static_cast<std::int64_t>(remainder);
}

Json json_of(const Statistics& found, const Contents& contents) {
  return {{"count", found.count},
          {"nan", found.nan_count},
          {"min", number(contents, found.min)},
          {"max", number(contents, found.max)},
          {"sum", number(contents, found.sum, found.sum_remainder)},
          {"mean", found.mean},
          {"std", std::sqrt(found.variance)}};
}

using Row = std::vector<std::string>;

Row row_of(const std::string& name, const Statistics& found, const Contents& contents, bool with_frame) {
  const auto cell = [](const Json& value) {
    if (value.is_number_integer()) return value.dump();
    return std::isnan(value.get<double>()) ? "nan" : text(std::setprecision(7), value.get<double>());
  };
  const auto place = [&](const Position& at) {
    if (found.count == 0) return std::string("-");
    return text(with_frame ? text(at.frame, ':') : "", at.row, ',', at.col,
                contents.data_shape().channels > 1 ? text(',', at.channel) : "");
  };
  Row row{name};
  for (const Json& value : json_of(found, contents)) row.push_back(cell(value));
  row.insert(row.end(), {place(found.min_at), place(found.max_at)});
  return row;
}

Json json_of(const std::vector<job::StepKind>& kinds) {
  Json all = Json::array();
  for (const job::StepKind& kind : kinds) {
    job::Params params;
    const job::TakeSteps owner_of_values = kind.declare(params);
    Json options = Json::array();
    for (const job::Param& param : params.all()) {
      options.push_back({{"name", param.name},
                         {"value", param.value_name},
                         {"required", param.is_required},
                         {"help", param.help}});
    }
    const job::About& about = kind.about;
    all.push_back({{"name", about.name},
                   {"summary", about.summary},
                   {"options", options},
                   {"example", about.example},
                   {"result", about.result_type}});
  }
  return all;
}

void write_stack(std::ostream& out, const Contents& contents) {
  out << contents.shape.frames << (contents.shape.frames == 1 ? " frame of " : " frames of ")
      << frame_size(contents.shape) << (contents.alpha ? " with alpha, " : ", ") << contents.type;
  if (contents.is_scan) out << ": the projections of a scan";
  if (contents.doubt == Doubt::all_axes) out << ", if its axes are nhwc";
}

}  // namespace

void write_info(std::ostream& out, const Info& info) {
  out << info.path.string() << ": " << info.format->name << ", ";
  if (info.contents) {
    write_stack(out, *info.contents);
  } else {
    out << info.images.size() << " images, of which one must be named";
  }
  out << '\n';
  for (const io::ListedImage& image : info.images) {
    std::string extents;
    for (const std::int64_t extent : image.extents) extents += text(extents.empty() ? "" : " x ", extent);
    out << "  "
        << readable(text(':', image.part, image.name.empty() ? "" : " (" + image.name + ')', ": ",
                         extents.empty() ? "cannot be opened" : text(extents, ", ", image.type)))
        << '\n';
  }
}

void write_info_json(std::ostream& out, const Info& info) {
  Json all{{"format", info.format->name}};
  if (info.contents) {
    const Shape& shape = info.contents->shape;
    all.update({{"frames", shape.frames},
                {"rows", shape.rows},
                {"cols", shape.cols},
                {"channels", shape.channels},
                {"type", name_of(info.contents->type)}});
  }
  for (const io::ListedImage& image : info.images) {
    all["images"].push_back({{"part", image.part},
                             {"name", image.name},
                             {"shape", image.extents},
                             {"type", image.extents.empty() ? Json() : Json(name_of(image.type))}});
  }
  // A name in a file need not be UTF-8.
  out << all.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

void write_declarations(std::ostream& out) {
  out << Json{{"steps", json_of(job::step_kinds())}, {"commands", json_of(job::stack_kinds())}}.dump(2)
      << '\n';
}

void write_json(std::ostream& out, const StackStatistics& statistics, const Contents& contents) {
  out << R"({"frames":[)";
  for (const Statistics& frame : statistics.frames)
    out << (&frame == statistics.frames.data() ? "" : ",") << json_of(frame, contents);
  out << R"(],"total":)" << json_of(statistics.total, contents) << "}\n";
}

void write_table(std::ostream& out, const StackStatistics& statistics, const Contents& contents) {
  const Row heading{"frame", "count", "nan", "min", "max", "sum", "mean", "std", "min at", "max at"};
  const auto for_each_row = [&](const auto& use) {
    use(heading);
    for (std::size_t frame = 0; frame < statistics.frames.size(); ++frame)
      use(row_of(text(frame), statistics.frames[frame], contents, false));
    use(row_of("total", statistics.total, contents, true));
  };
  std::vector<std::size_t> widths(heading.size());
  for_each_row([&](const Row& row) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  });
  for_each_row([&](const Row& row) {
    for (std::size_t column = 0; column < row.size(); ++column)
      out << (column > 0 ? "  " : "") << std::setw(static_cast<int>(widths[column])) << row[column];
    out << '\n';
  });
}

void write_times(std::ostream& out, Workers& workers, double start_seconds, double all_seconds) {
  const Timings& times = workers.timings();
  const double unpacking = std::min(times.of(Activity::unpacking), times.of(Activity::reading));
  out << text(std::fixed, std::setprecision(3), "time: ", all_seconds, " s on ", workers.threads(),
              workers.threads() == 1 ? " thread" : " threads", "; starting ", start_seconds, ", reading ",
              times.of(Activity::reading) - unpacking, ", unpacking ", unpacking, ", transferring ",
              times.of(Activity::transferring), ", computing ", times.of(Activity::computing), ", writing ",
              times.of(Activity::writing), '\n');
}

std::string shifts_csv(std::span<const job::FrameMatch> matches, bool with_angles) {
  std::ostringstream table;
  table << "frame,row_shift,col_shift,quality" << (with_angles ? ",angle\n" : "\n") << std::fixed;
  for (std::size_t frame = 0; frame < matches.size(); ++frame) {
    const auto& [shift, degrees] = matches[frame].motion;
    table << std::setprecision(3) << frame << ',' << shift.row << ',' << shift.col << ','
          << matches[frame].quality;
    if (with_angles) table << ',' << std::setprecision(4) << degrees;
    table << '\n';
  }
  return table.str();
}

}  // namespace kopix::cli
