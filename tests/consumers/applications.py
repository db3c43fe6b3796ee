import shutil

MAIN_JOB = """
import kopix, kopix.ndimage, numpy
raw, dark, flat = (numpy.full((20, 30), counts, "u2") for counts in (500, 100, 1100))
smooth = kopix.ndimage.gaussian_filter(kopix.correct(raw, dark=dark, flat=flat), 2)
print(*numpy.unique(kopix.convert(smooth, type="u8", scale=255)))
"""
# No optimisation and a few large units make the quickest build of the library.
QUICKLY = ["-Dunity=on", "-Dunity_size=24", "-Db_pch=false"]


def application(source, tmp_path, kind, example):
    project = shutil.copytree(source / "tests/consumers" / kind, tmp_path / "application")
    shutil.copy(source / "examples" / example, project / "application.cpp")
    return project


def set_up_from_git(run, checkout, tmp_path):
    project = application(checkout, tmp_path, "meson", "heat_solver.cpp")
    (project / "subprojects").mkdir()
    (project / "subprojects/kopix.wrap").write_text(
        f"[wrap-git]\nurl = {checkout.as_uri()}\nrevision = HEAD\n"
    )
    run(
        "meson",
        "setup",
        project / "build",
        project,
        "--buildtype=plain",
        "-Dkopix:host_kernels=false",
        *QUICKLY,
    )
    return project / "build"
