# shellcheck shell=bash
# Installs dependencies by group: the Debian packages of requirements/<group>.apt, and into .venv
# the wheels of requirements/<group>.txt. What is already there costs no network access.

install_debian_packages() {
  local package missing=() as_root=()
  while read -r package; do
    [[ -z $package || $package == \#* ]] && continue
    # Several architectures of a package print several lines.
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done <"$1"
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_wheels() {
  local installed=.venv/installed-${1##*/}
  cmp --silent "$1" "$installed" && return 0
  echo "Installing the wheels of $1"
  # Debian's own Python, whatever is first on PATH: the pins are for its version.
  [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --require-hashes --only-binary :all: --requirement "$1"
  cp "$1" "$installed"
}

install() {
  local group
  for group in "$@"; do
    if [[ -f requirements/$group.apt ]]; then install_debian_packages "requirements/$group.apt"; fi
    if [[ -f requirements/$group.txt ]]; then install_wheels "requirements/$group.txt"; fi
  done >&2
}
