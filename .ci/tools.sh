# Sourced by suites that need more than Deno. Everything is installed once, under $CI_TOOLS.
CI_TOOLS=${CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/everkeep/ci}
mkdir -p "$CI_TOOLS"

# apt_install PACKAGE...
apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=600 update >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -y -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@" >/dev/null
}

# conda_tool NAME SPEC...: prints the prefix of a conda-forge environment.
conda_tool() {
  local prefix=$CI_TOOLS/conda-$1
  shift
  if [[ $(cat "$prefix/.installed" 2>/dev/null) != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.installed"
  fi
  echo "$prefix"
}

# python_env NAME REQUIREMENT...: prints the path of a Python 3.12 virtual environment.
python_env() {
  local venv=$CI_TOOLS/python-$1 python
  shift
  if [[ $(cat "$venv/.installed" 2>/dev/null) != "$*" ]]; then
    python=$(conda_tool python python=3.12 uv) || return 1
    "$python/bin/uv" venv -q --clear -p "$python/bin/python" "$venv" >&2 || return 1
    "$python/bin/uv" pip install -q -p "$venv" "$@" >&2 || return 1
    echo "$*" >"$venv/.installed"
  fi
  echo "$venv"
}

# Prints the path of Claude Code's program.
claude_code() {
  local version=2.1.358
  local prefix=$CI_TOOLS/claude-code-$version
  [[ -d $prefix/node_modules ]] ||
    npm install --silent --ignore-scripts --prefix "$prefix" "@anthropic-ai/claude-code@$version" >&2 || return 1
  find "$prefix/node_modules/@anthropic-ai" -type f -name claude -print -quit | grep .
}
