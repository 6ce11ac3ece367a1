#!/usr/bin/env bash
# Makes Chromium or Chrome available as .tools/bin/chromium. conda-forge has neither, so as root it installs Debian's.
set -euo pipefail
bin=$(cd "$(dirname "$0")/.." && pwd)/.tools/bin
find_browser() { command -v chromium || command -v google-chrome || command -v chromium-browser; }

if ! find_browser >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  echo "Installing Debian's chromium" >&2
  (apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends chromium fonts-liberation) >/dev/null
fi
path=$(find_browser) || { echo "Chromium or Chrome is needed for the browser test. Put one on PATH." >&2 && exit 1; }
mkdir -p "$bin"
ln -sfn "$path" "$bin/chromium"
