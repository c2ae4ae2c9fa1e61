# shellcheck shell=bash
# Asking a running daemon, for the scripts that check how vigil is installed. They set $address and
# $state, its storage folder.

# eventually SECONDS COMMAND...
eventually() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || { echo "never true: ${*:2}" >&2 && return 1; }
    sleep 1
  done
}

# ask ROUTE [CURL_ARGUMENT...]
ask() {
  curl -fs --noproxy '*' -H "Authorization: Bearer $(<"${state:?}/admin.token")" "${@:2}" \
    "${address:?}/api/v1/$1"
}

# replies ROUTE PATTERN
replies() {
  ask "$1" | grep -a "$2" >/dev/null
}

# The main job: a camera is analysed, and its first event is stored with a picture and a clip.
expect_first_event() {
  eventually 120 replies "cameras/$1" '"state":"online"'
  eventually 120 replies events/1 '"type":"motion"'
  eventually 60 replies events/1/snapshot.jpg JFIF
  eventually 60 replies events/1/clip.mp4 ftyp
}
