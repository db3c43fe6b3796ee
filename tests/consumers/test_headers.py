"""What must and must not compile, with the compiler and flags of the examples."""

import json
import re
import shlex
import subprocess

import pytest

PRELUDE = """
#include <kopix/fusion.hpp>
#include <kopix/kopix.hpp>
#include <kopix/map.hpp>
using Kokkos::View;
void use(Kokkos::DefaultExecutionSpace exec, View<float**> a, View<float**> b) {
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("headers")


@pytest.fixture(scope="module")
def compile_text(build, folder):
    commands = json.loads((build / "compile_commands.json").read_text())
    example = next(entry for entry in commands if "main_job" in entry["file"])
    compiler, *flags = shlex.split(example["command"])
    flags = flags[: next(i for i, flag in enumerate(flags) if flag in {"-MD", "-o"})]
    is_cuda = example["file"].endswith(".cu")

    def call(first_flags, *arguments):
        command = [compiler, *first_flags, *flags, *arguments]
        return subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)

    # Reading Kokkos takes most of each compilation, so it is precompiled. nvcc cannot do that.
    precompiled = []
    if not is_cuda:
        header = folder / "kokkos.hpp"
        header.write_text("#include <Kokkos_Core.hpp>\n")
        done = call([], "-x", "c++-header", header, "-o", f"{header}.gch")
        assert done.returncode == 0, done.stderr
        precompiled = ["-include", header]

    def run(text, *first_flags, keep_object=False, kokkos_first=True):
        file = folder / ("use.cu" if is_cuda else "use.cpp")
        file.write_text(text)
        output = ["-c", "-o", folder / "use.o"] if is_cuda or keep_object else ["-fsyntax-only"]
        return call(first_flags, *(precompiled if kokkos_first else []), *output, file)

    run.is_cuda = is_cuda
    yield run
    (folder / "kokkos.hpp.gch").unlink(missing_ok=True)


def test_each_public_header_compiles_alone(compile_text, source, tmp_path):
    """The precompiled Kokkos would hide a missing include, so each header first compiles without it.

    A stand-in stops that compilation where the header includes Kokkos. A second one then checks the rest.
    """
    (tmp_path / "Kokkos_Core.hpp").write_text('static_assert(false, "reached Kokkos");\n')
    stop_at_kokkos = [] if compile_text.is_cuda else [f"-I{tmp_path}", "-Wfatal-errors"]
    headers = sorted((source / "lib/include/kopix").glob("*.hpp"))
    assert headers
    for header in headers:
        text = f"#include <kopix/{header.name}>\n"
        done = compile_text(text, *stop_at_kokkos, kokkos_first=False)
        if "reached Kokkos" in done.stderr:
            done = compile_text(text)
        assert done.returncode == 0, done.stderr


def test_precompiled_calls_compile_no_kernel(compile_text, folder):
    def kernels(calls):
        done = compile_text(PRELUDE + calls + "}", keep_object=True)
        assert done.returncode == 0, done.stderr
        symbols = subprocess.check_output(["nm", "--demangle", folder / "use.o"], text=True)
        return re.findall(r"ParallelFor<kopix::.*", symbols)

    assert not kernels(
        "kopix::convert(exec, a, b); kopix::gaussian(exec, b, a);"
        "kopix::transpose(exec, a, b); kopix::pipeline(exec, a, a, b, {});"
    )
    assert kernels("kopix::map(exec, a, b, kopix::detail::Identity{});")


@pytest.mark.parametrize(
    ("misuse", "sentence"),
    [
        ("kopix::convert(exec, View<long**>(), b);", "the element type must be"),
        ("kopix::convert(exec, View<float***>(), b);", "as_nhw"),
        ("kopix::convert(exec, a, View<const float**>());", "must not be const"),
        ("kopix::copy(exec, a, View<double**>());", "kopix::convert"),
        ("kopix::upload(exec, View<double**, Kokkos::HostSpace>(), b);", "same element type"),
        ("kopix::map(exec, kopix::ImageView<void>(), b, 0);", "known at compile time"),
        ("kopix::transpose(exec, a, View<double**>());", "same element type"),
        ("kopix::box(exec, kopix::on_load(0, kopix::ImageView<void>()), b);", "known at compile time"),
        ("kopix::ImageView<float>(a.data(), kopix::Shape{}, 512);", "ImageView"),
    ],
)
def test_misuse_is_a_compile_error(compile_text, misuse, sentence):
    done = compile_text(PRELUDE + misuse + "}")
    assert done.returncode != 0
    assert re.search(f"error.*{sentence}", done.stderr), done.stderr


@pytest.mark.parametrize(
    ("misuse", "sentence"),
    [
        ("kopix::convert(exec, 2.0, b);", "a number is not an image"),
        ("kopix::map(exec, View<Kokkos::complex<float>**>(), b, 0);", "functors take real elements"),
        ("kopix::box(exec, kopix::on_load(0, View<Kokkos::complex<float>**>()), b);", "functors take real"),
        ("View<Kokkos::complex<float>*> line; kopix::fft(exec, line, line);", "rank 0 or 1 is not an image"),
        ("kopix::convert(exec, std::vector<float>(), b);", "must be a Kokkos::View"),
    ],
)
def test_the_only_error_names_the_cause(compile_text, misuse, sentence):
    # After an error g++ skips some templates and warns that they are undefined, which -Werror would count.
    errors = re.findall(r"error.*: .*", compile_text(PRELUDE + misuse + "}", "-w").stderr)
    assert len(errors) == 1, errors
    assert sentence in errors[0]


def test_a_host_view_in_a_gpu_call(compile_text):
    if not compile_text.is_cuda:
        pytest.skip("this build has no GPU back end")
    done = compile_text(PRELUDE + "kopix::convert(exec, View<float**, Kokkos::HostSpace>(), b); }")
    assert "cannot reach the View's memory" in done.stderr


@pytest.mark.parametrize(
    ("setting", "sentence"), [("VERSION", "another version"), ("SERIAL", "other back ends")]
)
def test_another_kokkos(compile_text, build, tmp_path, setting, sentence):
    config = (build / "lib/include/kopix/detail/config.hpp").read_text()
    changed = tmp_path / "kopix/detail/config.hpp"
    changed.parent.mkdir(parents=True)
    changed.write_text(
        re.sub(rf"(KOPIX_KOKKOS_{setting}) (\d+)", lambda m: f"{m[1]} {int(m[2]) ^ 1}", config)
    )
    done = compile_text("#include <kopix/kopix.hpp>\n", f"-I{tmp_path}")
    assert done.returncode != 0
    assert sentence in done.stderr


def test_a_kokkos_with_a_back_end_that_kopix_lacks(compile_text):
    done = compile_text("#include <Kokkos_Core.hpp>\n#define KOKKOS_ENABLE_HPX\n#include <kopix/kopix.hpp>\n")
    assert "other back ends" in done.stderr


def test_the_docs_quote_code_that_is_built(source):
    def squeezed(text):
        return "".join(re.sub("//.*", "", text).split())

    built = [*source.glob("examples/*.cpp"), *source.glob("tests/consumers/*/*")]
    built.append(source / "tests/library/added_operation.cpp")
    code = squeezed("\n".join(file.read_text() for file in built if file.suffix != ".pyc"))
    pages = "".join(page.read_text() for page in [source / "README.md", *source.glob("docs/*.md")])
    snippets = re.findall(r"```(?:cpp|cmake|meson)\n(.*?)```", pages, re.DOTALL)
    assert snippets
    for snippet in snippets:
        for paragraph in snippet.split("\n\n"):
            assert squeezed(paragraph) in code, paragraph
