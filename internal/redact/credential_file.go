package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// credentialStoreExpr matches the names of the files and directories that hold a user's credentials, and no project settings.
const credentialStoreExpr = `\.(ssh|aws|gnupg|netrc|pgpass|git-credentials)` //nolint:gosec // file names

var (
	credentialPathPattern = regexp.MustCompile(`(?i)(^|/)(` + credentialStoreExpr + `(/|$)|(\.env\.[^/]*|[^/]*\.(env|p12|pfx|jks|keystore|ppk)|` +
		`id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.envrc|_netrc|\.npmrc|\.pypirc)$)`)
	credentialStorePattern = regexp.MustCompile(`(?i)^` + credentialStoreExpr + `$`)
	templateNamePattern    = regexp.MustCompile(`(?i)[./](example|sample|template|dist)(\.env)?$`)
	// settingPattern matches NAME=VALUE, also after a comment sign. A value cannot start with "=", which is base64's padding.
	settingPattern = regexp.MustCompile(`^(\x{FEFF}?\s*#?\s*(?:export\s+)?([A-Za-z_][\w.-]{0,63})\s*=[ \t]*)([^=\s].*?)\s*$`)
	// plainValuePattern matches a short name or a path, which would also mask ordinary text.
	plainValuePattern = regexp.MustCompile(`^(?:[a-z_-]{1,19}|[A-Z_]+|[.~]*/[\w./-]*)$`)
)

// IsCredentialFile reports whether a slash-separated path names a file that holds credentials, and not a template of one.
func IsCredentialFile(path string) bool {
	return credentialPathPattern.MatchString(path) && !templateNamePattern.MatchString("/"+path)
}

// IsCredentialStore reports whether name is a credential file or directory that advisors may not list, such as .ssh.
func IsCredentialStore(name string) bool { return credentialStorePattern.MatchString(name) }

// MaskFile is MaskText for the content of a file. Of a credential file, or a copy of one, it keeps only the names of the settings.
func (m *Masker) MaskFile(path, content string) string {
	if _, isCopy := m.credentialContents.Load(trimContent(content)); !isCopy && !IsCredentialFile(path) {
		return m.MaskText(content)
	}
	var out strings.Builder
	for line := range strings.Lines(content) {
		text := strings.TrimRight(line, "\r\n")
		if groups := settingPattern.FindStringSubmatch(text); groups != nil {
			out.WriteString(m.MaskText(groups[1]))
		}
		if strings.TrimSpace(text) != "" {
			out.WriteString(Placeholder)
		}
		out.WriteString(line[len(text):])
	}
	return out.String()
}

// AddFileSecrets adds the secret values in the content of a credential file, so that they are masked in any syntax.
func (m *Masker) AddFileSecrets(content string) {
	m.credentialContents.Store(trimContent(content), true)
	var values []string
	for _, found := range m.scanner.findSecrets(content) {
		values = append(values, content[found.start:found.end])
	}
	for line := range strings.Lines(content) {
		if groups := settingPattern.FindStringSubmatch(strings.TrimRight(line, "\r\n")); groups != nil {
			value, _, _ := strings.Cut(groups[3], " #")
			name, value := groups[2], strings.Trim(value, `"' `)
			if isNearbySecretName(name, "=") || isOpaqueValue(name, value) {
				values = append(values, value)
			}
		}
	}
	for _, value := range values {
		if !isPlaceholder(value) && !plainValuePattern.MatchString(value) {
			m.addSecretWithEncodings(value)
		}
	}
}

// addSecretWithEncodings adds secret, also as it appears in a URL and in a JSON string.
func (m *Masker) addSecretWithEncodings(secret string) {
	if len(secret) < minKnownSecretBytes {
		return
	}
	quoted := appendQuoted(nil, secret)
	for _, encoded := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1 : len(quoted)-1])} {
		m.AddSecret(encoded)
	}
}

func trimContent(content string) string { return strings.Trim(content, "\uFEFF \r\n") }

// isOpaqueValue reports whether a setting's value is a long generated word, and its name does not say that it is public.
func isOpaqueValue(name, value string) bool {
	return len(value) >= minOpaqueKeyBytes && !strings.ContainsAny(value, " :.") && isLikelyGenerated(value) && !classifyName(name).isPublic
}
