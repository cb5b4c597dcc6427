package redact

import (
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// secretSuffixes are the lower-case endings of a secret's name.
var secretSuffixes = []string{
	"password", "passwd", "passphrase", "psk", "mnemonic", "secret", "token", "authorization", "credential", "credentials",
	"_pass", ".pass", "-pass", "_pwd", ".pwd", "-pwd", "_pw", "-pw", "_auth", "-auth",
	"dbpass", "storepass", "keypass", "requirepass", "userpass", "adminpass", "rootpass", "bindpw", "rootpw",
}

// keyQualifiers are the words that make a name which ends in "key" a secret's.
var keyQualifiers = []string{"api", "access", "account", "secret", "private", "signing", "encryption", "master", "license", "auth", "client", "app"}

const (
	variantSuffixExpr = `(?:[_.-]?(?:prod|production|dev|test|staging|live|local|old|new|ro|rw|admin|value|b64|base64|hex|v?\d+))*$`
	maxCachedNames    = 1024
)

var (
	// variantSuffixPattern matches, in lower case, what follows a secret's name in a variant such as db_password_prod.
	variantSuffixPattern = regexp.MustCompile(variantSuffixExpr)
	// weakSecretSuffixes end names that count only if the value looks like a secret.
	weakSecretSuffixes = []string{"_pat", "salt", "密码", "密钥"}
	// ambiguousNamePattern matches names that are often not secrets, so they count only in a simple assignment.
	ambiguousNamePattern = regexp.MustCompile(`^(?:(?i:pass|pwd?|pat)|[A-Z0-9_]+_KEYS?(?i:` + variantSuffixExpr + `))$`)
	nonSecretKeyPattern  = regexp.MustCompile(`PUB|GPG|CACHE|SORT|PARTITION|PRIMARY|IDEMPOTENCY|STORAGE_KEY$`)
	// keyNamePattern matches, in lower case, names that suggest a key, such as mapsKey and x-auth-user.
	keyNamePattern = regexp.MustCompile(`key|token|secret|cred|auth(?:$|[^o])|api$`)
	// publicNamePattern matches, in lower case, the names among those whose values are not secret.
	publicNamePattern = regexp.MustCompile(`pub|gpg|cache|sort|partition|primary|idempotency|hash|sha\d|digest|fingerprint|keyword|keyboard|tokeniz|` +
		`(?:id|name|path|file|ur[il]|version|address|ref)s?$`)
)

// nameClass is what a name says about its value.
type nameClass struct {
	// isSecret includes variants with a suffix such as _prod.
	isSecret bool
	// isAmbiguous is true for a name that is often not a secret's.
	isAmbiguous bool
	// isPublic is true if the value is meant to be seen. suggestsKey excludes such names.
	isPublic, suggestsKey bool
}

// nameClasses is a cache, because structured data repeats a few names thousands of times.
var nameClasses, _ = lru.New[string, nameClass](maxCachedNames) // fails only for a size under 1

func classifyName(name string) nameClass {
	name = name[max(0, len(name)-2*maxNameBytes):] // a JSON key may have any length
	class, isCached := nameClasses.Get(name)
	if isCached {
		return class
	}
	lowered := strings.ToLower(name)
	stem := variantSuffixPattern.ReplaceAllString(lowered, "")
	for _, candidate := range []string{lowered, stem, strings.TrimSuffix(stem, "s")} {
		class.isSecret = class.isSecret || isSecretName(candidate) || hasAnySuffix(candidate, weakSecretSuffixes)
	}
	class.isAmbiguous = ambiguousNamePattern.MatchString(name) && !nonSecretKeyPattern.MatchString(name)
	class.isPublic = publicNamePattern.MatchString(lowered)
	class.suggestsKey = !class.isPublic && keyNamePattern.MatchString(lowered)
	nameClasses.Add(strings.Clone(name), class)
	return class
}

// isSecretName reports whether name ends in a secret word, which excludes token_type and max_tokens.
func isSecretName(name string) bool {
	name = strings.ToLower(name)
	if qualifier, isKey := strings.CutSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "_base"), "-data"), "key"); isKey {
		return hasAnySuffix(strings.TrimRight(qualifier, "_.-"), keyQualifiers)
	}
	return hasAnySuffix(name, secretSuffixes)
}

// isPasswordName reports whether name is that of a secret which a person chooses, and which may therefore be a word.
func isPasswordName(name string) bool {
	return hasAnySuffix(strings.ToLower(name), []string{"password", "passwd", "passphrase", "psk", "_pass", "_pwd", "_pw", "bindpw", "rootpw"})
}

func hasAnySuffix(text string, suffixes []string) bool {
	return text != "" && slices.ContainsFunc(suffixes, func(suffix string) bool {
		return suffix[len(suffix)-1] == text[len(text)-1] && strings.HasSuffix(text, suffix) // the last byte rejects most without a call
	})
}
