package lock

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/textutil"
)

var (
	// inheritedVariables are the system settings that an autostart gets.
	inheritedVariables = []string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TZ", "TMPDIR", "DBUS_SESSION_BUS_ADDRESS", "GOGC", "GOMEMLIMIT",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "DSH_HOME",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_ATTR_NOSYSTEM",
	}
	// inheritedPrefixes are the namespaces of the locale, of the programs that CLI providers run, and of their cloud SDKs.
	// Without these settings, such a program would use its default endpoint and account.
	inheritedPrefixes = []string{
		"LC_", "XDG_", "ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "OTEL_",
		"AWS_", "AZURE_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML_", "VERTEX_",
	}
	// optOutMarkers identify a privacy setting in any namespace.
	optOutMarkers = []string{"DISABLE_", "DO_NOT_TRACK", "TELEMETRY", "OPT_OUT", "OPTOUT"}
	// secretMarkers identify a variable that may hold a credential.
	secretMarkers = []string{"KEY", "TOKEN", "SECRET", "PASS", "PWD", "CREDENTIAL", "AUTH", "HEADER", "COOKIE", "CONNECTION_STRING"}
)

// isInherited reports whether an autostart gets a variable that `ward init --save-env` has not named.
func isInherited(name, value string) bool {
	if slices.Contains(inheritedVariables, name) {
		return true
	}
	hasPrefix := slices.ContainsFunc(inheritedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return (hasPrefix || textutil.ContainsAny(name, optOutMarkers...)) && !isSecret(name, value)
}

// isSecret reports whether a variable may hold a credential. A boolean or the path of an existing file is not one.
func isSecret(name, value string) bool {
	if !textutil.ContainsAny(strings.ToUpper(name), secretMarkers...) || slices.Contains([]string{"0", "1", "true", "false"}, strings.ToLower(value)) {
		return false
	}
	_, err := os.Stat(value)
	return err != nil || !filepath.IsAbs(value)
}
