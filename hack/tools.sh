#!/usr/bin/env bash
# Installs the pinned tools that tests need under ${WARD_TOOLS:-.tools}, with links in its bin/.
# Usage: hack/tools.sh [TOOL...]. With no argument, it installs what `make e2e` needs.
# To add a tool, add a function tool_NAME.
set -euo pipefail

root=${WARD_TOOLS:-$(dirname "$0")/../.tools}
mkdir -p "$root/bin"
root=$(cd "$root" && pwd)
export PATH="$root/bin:$PATH"

tool_node() {
  install_once node-26.15.1 install_from_npm node@26.15.1
  link_program node-26.15.1/node_modules/node/bin/node
}

tool_pnpm() {
  tool_node
  install_once pnpm-10.28.2 install_from_npm pnpm@10.28.2
  link_program pnpm-10.28.2/node_modules/.bin/pnpm
}

tool_dsh() {
  tool_pnpm
  install_once dsh-0.1.0-rc.8 install_dsh 0.1.0-rc.8
  # pnpm's launcher finds its package by its own path, so the link goes to the script itself.
  link_program dsh-0.1.0-rc.8/node_modules/@deepseek-ai/dsh/lib/bin.js dsh
}

# The Session class of a later DSH (log format 4), which cannot be installed whole.
tool_dsh_session() {
  tool_pnpm
  install_once dsh-session-0.2.0-rc.2 install_dsh_session 0.2.0-rc.2
  link_program dsh-session-0.2.0-rc.2/node_modules/@deepseek-ai/dsh-session
}

tool_claude() {
  tool_node
  install_once claude-2.1.361 install_from_npm @anthropic-ai/claude-code@2.1.361
  link_program claude-2.1.361/node_modules/.bin/claude
}

tool_codex() {
  tool_node
  install_once codex-0.182.0 install_from_npm @openai/codex@0.182.0
  link_program codex-0.182.0/node_modules/.bin/codex
}

tool_copilot() {
  tool_node
  install_once copilot-1.0.102 install_from_npm @github/copilot@1.0.102
  link_program copilot-1.0.102/node_modules/.bin/copilot
}

tool_pi() {
  tool_node
  install_once pi-1.12.0 install_from_npm @earendil-works/pi-coding-agent@1.12.0
  link_program pi-1.12.0/node_modules/.bin/pi
}

tool_server_memory() {
  tool_node
  install_once server-memory-2026.8.31 install_from_npm @modelcontextprotocol/server-memory@2026.8.31
  link_program server-memory-2026.8.31/node_modules/.bin/mcp-server-memory
}

# React for the bundles, the linters, and playwright-core, all pinned by shim/pnpm-lock.yaml.
tool_shim_packages() {
  tool_pnpm
  pnpm --dir "$(dirname "$0")/../shim" install --frozen-lockfile --loglevel=error >&2
}

# The machine's own Chromium, or else Debian's.
tool_chromium() {
  tool_shim_packages
  [[ -e $root/bin/chromium ]] && return
  if ! command -v chromium >/dev/null; then
    require_command apt-get "or put Chromium on PATH as chromium"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium >&2
  fi
  ln -sfn "$(command -v chromium)" "$root/bin/chromium"
}

# For the agents' interactive modes.
tool_tmux() {
  install_once tmux-3 install_from_conda tmux=3
  link_program tmux-3/bin/tmux
}

tool_kubectl() {
  install_once kubectl-1.34 install_from_conda kubernetes-client=1.34
  link_program kubectl-1.34/bin/kubectl
}

tool_kube_apiserver() {
  install_once kube-apiserver-1.34 install_from_conda kubernetes-server=1.34 etcd=3.4
  link_program kube-apiserver-1.34/bin/kube-apiserver
  link_program kube-apiserver-1.34/bin/etcd
}

tool_helm() {
  install_once helm-4.2 install_from_conda kubernetes-helm=4.2
  link_program helm-4.2/bin/helm
}

# From Debian, since conda-forge's package lacks promtool.
tool_prometheus() {
  install_once prometheus-2.42 install_from_debian 'prometheus=2.42.*'
  link_program prometheus-2.42/usr/bin/prometheus
  link_program prometheus-2.42/usr/bin/promtool
}

# For reftable and relative worktrees. The link has another name, so that all other tests use the machine's git.
tool_git() {
  install_once git-2.56 install_from_conda git=2.56
  link_program git-2.56/bin/git latest-git
}

# The providers' own packages that list model ids and have no Go counterpart in go.mod. They are read, and never run.
tool_model_catalogs() {
  install_once model-catalogs-3.12.0-0.2.1-rc.4 install_from_npm --ignore-scripts --legacy-peer-deps \
    @google/genai@3.12.0 @deepseek-ai/dsh-llm-deepseek@0.2.1-rc.4
  link_program model-catalogs-3.12.0-0.2.1-rc.4/node_modules model-catalogs
}

tool_gitleaks() {
  install_once gitleaks-8.30.1 env GOBIN="$root/gitleaks-8.30.1" go install github.com/zricethezav/gitleaks/v8@v8.30.1
  link_program gitleaks-8.30.1/gitleaks
}

tool_ripgrep() {
  install_once ripgrep-15 install_from_conda ripgrep=15
  link_program ripgrep-15/bin/rg
}

# DSH's version ranges select framework releases that it cannot boot on, hence the overrides.
install_dsh() {
  cat >package.json <<JSON
{
  "private": true,
  "dependencies": {"@deepseek-ai/dsh": "$1"},
  "pnpm": {"overrides": {
    "@deepseek-ai/cordis": "4.0.1",
    "@deepseek-ai/cordis-plugin-group": "1.0.1",
    "@deepseek-ai/cordis-plugin-hmr": "1.0.16",
    "@deepseek-ai/cordis-plugin-include": "1.0.6",
    "@deepseek-ai/cordis-plugin-loader": "1.0.2",
    "@deepseek-ai/cordis-plugin-timer": "1.1.3"
  }}
}
JSON
  pnpm install --ignore-workspace --loglevel=error
}

# The overridden packages are not published in the versions that dsh-session requires.
install_dsh_session() {
  cat >package.json <<JSON
{
  "private": true,
  "dependencies": {"@deepseek-ai/dsh-session": "$1"},
  "pnpm": {"overrides": {"@deepseek-ai/dsh-scope": "0.1.5-rc.2", "@deepseek-ai/dsh-invariants": "0.1.1-rc.2"}}
}
JSON
  pnpm install --ignore-workspace --loglevel=error
}

install_from_npm() {
  require_command npm "install Node.js"
  npm install --prefix . --no-audit --no-fund --loglevel=error "$@"
}

install_from_conda() {
  require_command micromamba "install it from your package manager; it fetches $* from conda-forge"
  local dir=$PWD
  cd .. && rmdir "$dir"
  micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"
}

# It only unpacks the package, so no service is started.
install_from_debian() {
  require_command apt-get "it fetches $* from Debian"
  apt-get update -qq
  apt-get download -qq "$@"
  dpkg-deb --extract ./*.deb . && rm ./*.deb
}

# install_once DIR COMMAND... runs the command in a fresh DIR, unless it has succeeded there before.
install_once() {
  local dir=$root/$1
  [[ -e $dir/.installed ]] && return
  echo "installing $1" >&2
  shift
  rm -rf "$dir" && mkdir -p "$dir"
  (cd "$dir"; "$@" >&2)
  touch "$dir/.installed"
}

# link_program PATH [NAME] creates a symlink to PATH in bin/.
link_program() {
  local name=$root/bin/${2:-$(basename "$1")}
  [[ $(readlink "$name") == "../$1" ]] || ln -sfn "../$1" "$name"
}

require_command() {
  command -v "$1" >/dev/null || { echo "hack/tools.sh: $1 is missing: $2" >&2; exit 1; }
}

(($#)) || set -- dsh dsh_session pi chromium server_memory claude codex copilot tmux kubectl kube_apiserver helm prometheus git model_catalogs
for tool; do
  if ! declare -F "tool_$tool" >/dev/null; then
    echo "hack/tools.sh: unknown tool $tool; choose from: $(compgen -A function tool_ | sed 's/^tool_//' | xargs)" >&2
    exit 2
  fi
  "tool_$tool"
done
