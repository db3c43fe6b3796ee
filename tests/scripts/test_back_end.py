"""How scripts/dev chooses a back end, on a machine made of stand-in programs."""

import hashlib
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
REAL_PROGRAMS = """bash env sed grep sort cat cp cmp rm mkdir mktemp touch dirname basename realpath
chmod mv nproc tar gzip sha256sum"""

NVCC = """
[[ $1 != --version ]] || { echo "Cuda compilation tools, release VERSION, VVERSION.1"; exit; }
[[ VERSION != 13.* || $* != *sm_70* ]] || { echo "nvcc fatal : Unsupported gpu architecture" >&2; exit 1; }
[[ $* != *g++-99* ]] || { echo "host_config.h:1:2: error: #error -- unsupported GNU version!" >&2; exit 1; }
"""
# It finds a Kokkos where the variables say, and otherwise notes what it is asked to build.
CMAKE = """
if [[ $2 == */find_kokkos ]]; then
  found=${Kokkos_ROOT:-$CMAKE_PREFIX_PATH}
  [[ -d $found ]] && echo "$found" >"$4/kokkos_dir"
elif [[ $1 == -S ]]; then
  echo "cmake $* with $(command -v nvcc)" >>"$LOG"
  mkdir -p "$(sed 's/.*PREFIX=//' <<<"$*")/lib/cmake/Kokkos"
fi
"""
MESON = """
[[ $1 == setup ]] || exit 0
echo "meson setup" >>"$LOG"
mkdir -p "$3"
touch "$3/build.ninja"
"""
CURL = """
while [[ $1 != --output ]]; do shift; done
cp "$RELEASE" "$2"
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.project = folder / "project"
        self.deps = self.project / ".deps"
        shutil.copytree(PROJECT / "scripts", self.project / "scripts")
        choice = self.project / "scripts/setup/back_end.sh"
        choice.write_text(re.sub(r"(?<=[( ])/(usr/local|opt)/cuda", rf"{folder}/\1/cuda", choice.read_text()))

        (folder / "bin").mkdir()
        for name in REAL_PROGRAMS.split():
            (folder / "bin" / name).symlink_to(shutil.which(name))
        for name, body in {
            "cmake": CMAKE,
            "meson": MESON,
            "curl": CURL,
            "c++": "",
            "g++": "echo arch",
        }.items():
            self.program(f"bin/{name}", body)
        self.program("project/.deps/venv/bin/pip", "")
        for requirements in (PROJECT / "scripts/setup").glob("*.txt"):
            shutil.copy(requirements, self.deps / "venv")

        (folder / "kokkos-5").mkdir()
        with tarfile.open(folder / "release.tar.gz", "w:gz") as release:
            release.add(folder / "kokkos-5", "kokkos-5")
        digest = hashlib.sha256((folder / "release.tar.gz").read_bytes()).hexdigest()
        (self.project / "subprojects").mkdir()
        (self.project / "subprojects/kokkos.wrap").write_text(
            f"directory = kokkos-5\nsource_url = none\nsource_filename = 5.tar.gz\nsource_hash = {digest}\n"
        )

    def program(self, path, body):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/usr/bin/env bash\n{body}\n")
        file.chmod(0o755)
        return file

    def gpu(self, capability):
        self.program("bin/nvidia-smi", f"echo {capability}")

    def nvcc(self, version, prefix="."):
        return self.program(f"{prefix}/bin/nvcc", NVCC.replace("VERSION", version))

    def installed_kokkos(self, devices, architecture=""):
        kokkos = self.folder / "installed"
        kokkos.mkdir()
        settings = f"set(Kokkos_DEVICES {devices})\n  set(Kokkos_CUDA_ARCHITECTURES {architecture})\n"
        (kokkos / "KokkosConfigCommon.cmake").write_text(settings)
        return kokkos

    def debian_kokkos(self):
        (self.deps / "kokkos-debian").mkdir()
        (self.deps / "kokkos-debian/complete").touch()

    def dev(self, name="build", program="dev", **variables):
        """Runs a command of scripts/dev, and keeps in `calls` what it asked of CMake and Meson."""
        log = self.folder / "log"
        log.write_text("")
        usual = {"PATH": self.folder / "bin", "LOG": log, "RELEASE": self.folder / "release.tar.gz"}
        command = [self.project / "scripts" / program, name]
        done = subprocess.run(command, env=usual | variables, capture_output=True, text=True, check=False)
        self.calls = log.read_text()
        return done

    def choice(self, **variables):
        done = self.dev(**variables)
        assert done.returncode == 0, done.stderr
        (line,) = [line for line in done.stderr.splitlines() if line.startswith("dev: back end: ")]
        return line.removeprefix("dev: back end: ")

    def refusal(self, **variables):
        done = self.dev(**variables)
        assert (done.returncode, self.calls) == (1, "")
        return done.stderr.splitlines()[-1]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_gpu_and_a_toolkit_off_the_path_give_cuda(machine):
    machine.gpu("8.9")
    nvcc = machine.nvcc("12.4", "usr/local/cuda")
    assert machine.choice().startswith(f"CUDA for sm_89, with {nvcc}, because")
    assert "-DKokkos_ARCH_ADA89=ON" in machine.calls
    assert f"with {nvcc}" in machine.calls
    native_file = (machine.deps / "build.ini").read_text()
    assert f"cuda = '{nvcc}'" in native_file
    assert f"cuda_ccbindir = '{machine.folder}/bin/c++'" in native_file


@pytest.mark.parametrize(("capability", "on_path"), [("8.0", "11.5"), ("8.0", "12.1"), ("7.0", "13.0")])
def test_a_toolkit_that_cannot_serve_is_passed_over(machine, capability, on_path):
    machine.gpu(capability)
    machine.nvcc(on_path)
    nvcc = machine.nvcc("12.10", "usr/local/cuda-12.10")
    assert f"with {nvcc}," in machine.choice()
    assert f"with {nvcc}" in machine.calls


@pytest.mark.parametrize(
    ("version", "variables", "cause"),
    [
        ("11.5", {}, "is CUDA 11.5, and kopix needs 12.2"),
        ("12.4", {"CXX": "ccache g++-99"}, "unsupported GNU version"),
        (None, {}, "there is no nvcc"),
    ],
)
def test_without_a_usable_toolkit_the_cpu_is_taken_unless_cuda_is_asked_for(
    machine, version, variables, cause
):
    machine.gpu("9.0")
    if version:
        machine.nvcc(version)
    assert cause in machine.refusal(KOPIX_BACK_END="cuda", **variables)
    choice = machine.choice(**variables)
    assert choice.startswith("OpenMP")
    assert cause in choice
    assert "CUDA=ON" not in machine.calls


def test_a_login_node_builds_for_the_architecture_that_is_named(machine):
    machine.nvcc("12.2")
    assert re.match("OpenMP.*no GPU.*KOPIX_ARCH", machine.choice())
    assert "KOPIX_ARCH" in machine.refusal(KOPIX_BACK_END="cuda")
    for name in ["sm_80", "80", "8.0"]:
        assert machine.choice(KOPIX_ARCH=name).startswith("CUDA for sm_80")


def test_a_changed_choice_builds_again_and_an_unchanged_one_does_not(machine):
    def builds(**variables):
        machine.choice(**variables)
        return [line.split()[0] for line in machine.calls.splitlines()]

    machine.gpu("9.0")
    assert builds() == ["cmake", "meson"]
    assert builds() == []
    machine.nvcc("12.4", "usr/local/cuda")
    assert builds() == ["cmake", "meson"]
    assert builds() == []
    # As after "scripts/dev env".
    (private,) = machine.deps.glob("kokkos-5-cuda*/lib/cmake/Kokkos")
    assert builds(KOPIX_ARCH="sm_75", CMAKE_PREFIX_PATH=private) == ["cmake", "meson"]
    assert builds(KOPIX_BACK_END="openmp") == ["meson"]
    machine.nvcc("13.0", "usr/local/cuda")
    assert builds() == ["cmake", "meson"]


@pytest.mark.parametrize("back_end", ["serial", "threads", "OpenMP"])
def test_a_cpu_back_end_may_be_chosen_beside_a_gpu(machine, back_end):
    machine.gpu("9.0")
    machine.nvcc("13.0")
    assert machine.choice(KOPIX_BACK_END=back_end).lower().startswith(back_end.lower())
    assert re.findall(r"ENABLE_(\w+)=ON", machine.calls) == [back_end.upper()]


def test_hip_takes_the_compiler_of_rocm(machine):
    rocm = machine.folder / "rocm"
    assert "no amdclang++ or hipcc" in machine.refusal(KOPIX_ARCH="gfx90a", ROCM_PATH=rocm)
    compiler = machine.program("rocm/bin/amdclang++", "")
    assert machine.choice(KOPIX_ARCH="gfx90a", ROCM_PATH=rocm).startswith(f"HIP for gfx90a, with {compiler}")
    assert "-DKokkos_ARCH_AMD_GFX90A=ON" in machine.calls


def test_a_failed_download_is_tried_again(machine):
    machine.gpu("9.0")
    machine.nvcc("13.0")
    machine.debian_kokkos()
    assert re.match("OpenMP.*cannot be downloaded", machine.choice(RELEASE="absent"))
    assert "cannot be downloaded" in machine.refusal(RELEASE="absent", KOPIX_ARCH="90")
    assert machine.choice().startswith("CUDA")


def test_pip_gets_the_pinned_kokkos_for_the_gpu(machine):
    machine.gpu("8.0")
    machine.nvcc("12.4")
    build = {"program": "setup/build_kokkos", "name": machine.folder / "made"}
    assert "cannot download" in machine.dev(**build, RELEASE="absent").stderr
    done = machine.dev(**build)
    assert done.returncode == 0, done.stderr
    assert Path(done.stdout.strip()).is_relative_to(machine.folder / "made")
    assert Path(done.stdout.strip()).is_dir()
    assert "-DKokkos_ARCH_AMPERE80=ON" in machine.calls


def test_an_installed_kokkos_decides_unless_the_user_does(machine):
    machine.gpu("9.0")
    machine.nvcc("13.0")
    kokkos = machine.installed_kokkos("OPENMP;SERIAL")
    assert re.match("OpenMP.*installed.*KOPIX_BACK_END=cuda", machine.choice(CMAKE_PREFIX_PATH=kokkos))
    assert machine.choice(CMAKE_PREFIX_PATH=kokkos, KOPIX_BACK_END="cuda").startswith("CUDA for sm_90")
    assert "is for openmp, not cuda" in machine.refusal(Kokkos_ROOT=kokkos, KOPIX_BACK_END="cuda")


def test_an_installed_kokkos_for_cuda_needs_a_toolkit_but_no_gpu(machine):
    kokkos = machine.installed_kokkos("SERIAL;CUDA", "80")
    assert "there is no nvcc" in machine.refusal(Kokkos_ROOT=kokkos)
    machine.nvcc("12.6", "opt/cuda")
    assert machine.choice(Kokkos_ROOT=kokkos).startswith("CUDA for sm_80")
    assert "is for cuda 80, not cuda 90" in machine.refusal(Kokkos_ROOT=kokkos, KOPIX_ARCH="sm_90")


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"KOPIX_BACK_END": "sycl"}, "none of"),
        ({"KOPIX_ARCH": "sm_35"}, "no architecture"),
        ({"KOPIX_ARCH": "gfx942", "KOPIX_BACK_END": "cuda"}, "does not go with"),
        ({"KOPIX_BACK_END": "hip"}, "set KOPIX_ARCH"),
        ({"KOPIX_ARCH": "80", "CUDACXX": "/absent/nvcc"}, "/absent/nvcc does not run"),
    ],
)
def test_an_impossible_choice_is_refused(machine, variables, cause):
    machine.nvcc("13.0")
    assert cause in machine.refusal(**variables)


@pytest.mark.parametrize(("prefix", "is_exported"), [(".", False), ("usr/local/cuda", True)])
def test_env_adds_the_toolkit_only_if_it_is_off_the_path(machine, prefix, is_exported):
    nvcc = machine.nvcc("12.4", prefix)
    exports = machine.dev("env", KOPIX_ARCH="80").stdout
    assert "kokkos-5-cuda-80" in exports
    assert (f"PATH={nvcc.parent}:" in exports) == is_exported


def test_a_check_keeps_to_the_nvcc_that_is_named(machine):
    kokkos = machine.installed_kokkos("SERIAL;CUDA", "80")
    done = machine.dev("check-cuda", CUDACXX=machine.nvcc("11.8"), Kokkos_ROOT=kokkos)
    assert done.returncode == 1
    assert (
        done.stderr.splitlines()[-1] == f"dev: {machine.folder}/bin/nvcc is CUDA 11.8, and kopix needs 12.2"
    )
