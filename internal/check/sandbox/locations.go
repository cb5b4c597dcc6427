package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/git"
)

// credentialPaths are relative to the home directory.
var credentialPaths = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .oci .terraform.d .pulumi .password-store .vault-token .netrc .pgpass .my.cnf
	.git-credentials .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings-security.xml .cache/huggingface/token
	.claude .claude.json .codex .dsh .gemini .omp .pi .ward .local/share/keyrings .local/share/kwalletd .mozilla .bash_history .zsh_history
	Library/Keychains Library/Cookies`)

// configCredentialPaths are relative to $XDG_CONFIG_HOME.
var configCredentialPaths = strings.Fields(`gh glab-cli hub gcloud doctl op rclone sops github-copilot git/credentials containers/auth.json google-chrome chromium`)

// toolCaches are relative to the user's cache directory. The whole directory is not writable, because shells source scripts from it.
var toolCaches = strings.Fields(`golangci-lint staticcheck pip pypoetry pdm hatch ruff pylint pre-commit yarn Yarn pnpm node node-gyp deno typescript
	ccache sccache bazel bazelisk zig composer Coursier coursier JNA`)

func listTemporaryDirectories(env Environment) []string {
	dirs := []string{"/tmp", "/var/tmp", "/dev/shm", os.TempDir(), env.GetPath("TMPDIR", "/tmp")}
	if temp := filepath.Clean(env.GetPath("TMPDIR", os.TempDir())); strings.HasPrefix(temp, "/var/folders/") {
		dirs = append(dirs, filepath.Dir(temp)) // macOS keeps compilers' caches beside the user's temporary directory
	}
	return dirs
}

// prepareCaches returns the build caches. It creates those of installed programs that fail without them.
func prepareCaches(env Environment) []string {
	xdgCache := env.GetPath("XDG_CACHE_HOME", "~/.cache")
	userCache := xdgCache
	if runtime.GOOS == "darwin" {
		userCache = env.GetPath("", "~/Library/Caches")
	}
	goPath, _, _ := strings.Cut(env.GetPath("GOPATH", "~/go"), ":")
	cargoHome := env.GetPath("CARGO_HOME", "~/.cargo")
	var caches []string
	for program, dirs := range map[string][]string{
		"go":     {env.GetPath("GOCACHE", userCache+"/go-build")},
		"uv":     {env.GetPath("UV_CACHE_DIR", xdgCache+"/uv")},
		"npm":    {env.GetPath("npm_config_cache", env.GetPath("NPM_CONFIG_CACHE", "~/.npm"))},
		"mvn":    {env.GetPath("", "~/.m2/repository")},
		"gradle": {env.GetPath("GRADLE_USER_HOME", "~/.gradle")},
		"cargo":  {env.GetPath("CARGO_TARGET_DIR", ""), env.GetPath("CARGO_BUILD_BUILD_DIR", "")},
	} {
		for _, dir := range dirs {
			if dir != "" && env.hasProgram(program) {
				_ = os.MkdirAll(dir, 0o750) // the program reports a cache that it cannot use
			}
		}
		caches = append(caches, dirs...)
	}
	caches = append(caches, env.GetPath("GOMODCACHE", goPath+"/pkg/mod"), goPath+"/pkg/sumdb", env.GetPath("GOTMPDIR", ""), env.GetPath("PYTHONPYCACHEPREFIX", ""),
		"~/.m2/wrapper", "~/.ivy2", "~/.nuget/packages", "~/.bun/install/cache", "~/.yarn/berry/cache", "~/.local/share/pnpm/store", "~/Library/pnpm/store")
	for _, name := range []string{"registry", "git", ".package-cache", ".package-cache-mutate"} {
		caches = append(caches, filepath.Join(cargoHome, name))
	}
	for _, name := range toolCaches {
		caches = append(caches, filepath.Join(xdgCache, name), filepath.Join(userCache, name))
	}
	return slices.DeleteFunc(caches, func(dir string) bool { return dir == "" })
}

// listProtectedPaths returns the paths inside writable directories whose content is executed or trusted outside the sandbox.
func listProtectedPaths(workspace string, env Environment) []string {
	gradleHome := env.GetPath("GRADLE_USER_HOME", "~/.gradle")
	protected := []string{".git", ".ward", gradleHome + "/init.d", gradleHome + "/init.gradle", gradleHome + "/gradle.properties"}
	if metadata, err := git.ReadMetadata(workspace); err == nil && metadata != nil && metadata.CommonDir != "" {
		protected = append(protected, metadata.CommonDir) // a linked worktree's is elsewhere
	}
	return protected
}

// listCredentialPaths returns the user's credentials, and the sockets of services that sign or run commands for the user.
func listCredentialPaths(env Environment) []string {
	hidden := []string{"/run/docker.sock", "/var/run/docker.sock", "/run/podman", "/run/containerd", "/run/dbus", "/run/systemd/private", "/tmp/.X11-unix",
		fmt.Sprintf("/tmp/tmux-%d", os.Getuid())}
	for _, name := range credentialPaths {
		hidden = append(hidden, "~/"+name)
	}
	for _, name := range configCredentialPaths {
		hidden = append(hidden, filepath.Join(env.GetPath("XDG_CONFIG_HOME", "~/.config"), name))
	}
	// The rest of the runtime directory stays visible: version managers put programs there.
	for _, name := range []string{"bus", "systemd", "gnupg", "keyring", "gcr", "podman", "docker.sock"} {
		hidden = append(hidden, filepath.Join(env.GetPath("XDG_RUNTIME_DIR", fmt.Sprintf("/run/user/%d", os.Getuid())), name))
	}
	for _, name := range []string{"SSH_AUTH_SOCK", "KUBECONFIG", "GNUPGHOME", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "PI_CODING_AGENT_DIR"} {
		hidden = append(hidden, slices.DeleteFunc(filepath.SplitList(env.Get(name)), func(path string) bool { return !filepath.IsAbs(path) || path == os.DevNull })...)
	}
	if npmrc := git.ReadFile(env.GetPath("", "~/.npmrc"), 0); strings.Contains(npmrc, "_auth") || strings.Contains(npmrc, "_password") {
		hidden = append(hidden, "~/.npmrc")
	}
	return hidden
}
