# shellcheck shell=bash
# System packages, and Python tools in a private environment.

say() { printf '%s\n' "dev: $*" >&2; }
die() {
  say "$*"
  exit 1
}

# install_packages NAME...: installs those that are missing, and says so.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "no apt-get here; make sure that your system's forms of these are installed: $*"
    return
  fi
  local name missing=() as_root=()
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing system packages with apt-get: ${missing[*]}"
  # One unreachable third-party source must not stop the installation.
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed for some sources; going on"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# install_python_tools GROUP: installs scripts/setup/GROUP.txt into .deps/venv, and puts that on PATH.
install_python_tools() {
  local requirements=${root:?}/scripts/setup/$1.txt venv=${deps:?}/venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  if ! cmp -s "$requirements" "$venv/$1.txt"; then
    say "installing into .deps/venv with pip: $(xargs <"$requirements")"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements" >&2
    cp "$requirements" "$venv/$1.txt"
  fi
  [[ $PATH == "$venv/bin":* ]] || PATH=$venv/bin:$PATH
}
