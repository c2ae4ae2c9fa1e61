# shellcheck shell=bash
# Installing and building, shared by the scripts in deploy/, tests/ and .ci/. Source it from the
# root of the repository.

fail() {
  echo "$*" >&2
  exit 1
}

# usage STATUS: prints the comment at the top of the running script, and exits.
usage() {
  (cd "${OLDPWD:-.}" && sed -n '1d; /^#/!q; s/^# \?//p' "$0") >&$(($1 ? 2 : 1))
  exit "$1"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages NAME...: installs the Debian packages that are missing.
install_packages() {
  local name missing=()
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  # Slim images leave out /usr/share/doc, which is where opencv-doc keeps its footage.
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends -o 'DPkg::Options::=--path-include=/usr/share/doc/opencv-doc/*' \
    "${missing[@]}" >/dev/null
}

# install_lists LIST...: the same for the packages named in deploy/packages/LIST.txt.
install_lists() {
  local list names=()
  for list; do
    mapfile -t -O "${#names[@]}" names <"deploy/packages/$list.txt"
  done
  install_packages "${names[@]}"
}

# Gets ONNX Runtime from the distribution, or else from conda-forge if micromamba is there. vigil
# builds without it, so this never fails.
install_onnxruntime() {
  [[ ${CMAKE_ARGS:-} != *VIGIL_ONNXRUNTIME* ]] || return 0
  if apt-cache show libonnxruntime-dev &>/dev/null; then
    install_packages libonnxruntime-dev || true
  elif [[ ! -e build/onnxruntime/lib/libonnxruntime.so ]] && command -v micromamba >/dev/null; then
    echo "Installing ONNX Runtime in build/onnxruntime"
    micromamba create -q -y -p "$PWD/build/onnxruntime" --override-channels -c conda-forge \
      'onnxruntime-cpp[version=">=1.17",build="*cpu"]' >/dev/null || true
  fi
}

# Puts promtool on the PATH. Installing Prometheus would start a server on every interface, so it is
# only unpacked.
install_promtool() {
  PATH=$PATH:$PWD/build/prometheus/usr/bin
  ! command -v promtool >/dev/null || return 0
  mkdir -p build/prometheus
  as_root apt-get update -qq
  # It has a package of its own since Debian 13.
  local package
  package=$(apt-cache search --names-only '^(prometheus|promtool)$' | sort | sed -n '$s/ .*//p')
  (cd build/prometheus && apt-get download -qq "$package" && dpkg -x "$package"_*.deb .)
}

# configure FOLDER [CMAKE_ARGUMENT...]: $CMAKE_ARGS adds arguments, such as -DVIGIL_CUDA=OFF.
configure() {
  local extra
  read -ra extra <<<"${CMAKE_ARGS:-}"
  cmake -S . -B "$1" -G Ninja --log-level=NOTICE "${@:2}" "${extra[@]}"
}
