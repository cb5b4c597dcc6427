package importer

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// An engine's command line, URL and environment can contain keys of any format, so only values on an allowlist are kept.

const placeholder = "REPLACE-ME"

var (
	secretNamePattern = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|credential|header|^-[akptuH]$`)
	safeValuePattern  = regexp.MustCompile(`^((~|\.\.?)?/([\w./-]| \w)*|true|false|\d{1,5})$`)
	// safeWordPattern are flags, and the names of programs, modules and packages with their versions.
	safeWordPattern = regexp.MustCompile(`^(@|-{1,2})?(([a-z]{1,15}\d?[a-z]{0,8}|[A-Z][a-z]{0,15}|\d{1,3})([-_./@]+|$))+$`)
	keyNamePattern  = regexp.MustCompile(`^[\pL\pN_.-]*`)
)

// sanitizeKeyName removes a value that YAML parsed as part of the key, as in {apiKey:value}.
func sanitizeKeyName(key string) string { return keyNamePattern.FindString(key) }

// readEndpoint reads a URL and removes the parts that may contain a key.
func readEndpoint(s section, key string) any {
	raw, _ := takeValue[string](s, key)
	if raw = strings.TrimSpace(raw); raw == "" {
		return nil
	}
	kept, ok := sanitizeURL(raw)
	if !ok {
		s.reportSkipped(key, "expected an http or https URL")
		return nil
	}
	if kept != raw {
		s.im.addNote("%s%s: URL parts that may contain a key were removed or replaced; set the key with apiKey", s.prefix, key)
	}
	return s.maskValue(key, kept)
}

func sanitizeURL(raw string) (string, bool) {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", false
	}
	segments := strings.Split(parsed.Path, "/")
	for i, segment := range segments {
		if segment != "" && !safeWordPattern.MatchString(segment) {
			segments[i] = placeholder
		}
	}
	return parsed.Scheme + "://" + parsed.Host + strings.Join(segments, "/"), true
}

// sanitizeArgument returns a word of a command line without the part that may be a secret.
func sanitizeArgument(word string) string {
	if safeValuePattern.MatchString(word) || safeWordPattern.MatchString(word) {
		return word
	}
	if kept, ok := sanitizeURL(word); ok {
		return kept
	}
	name, value, ok := strings.Cut(word, "=")
	switch {
	case !ok || value == "" || value == "=" || name != sanitizeKeyName(name): // base64 ends in =
		return placeholder
	case secretNamePattern.MatchString(name):
		return name + "=" + placeholder
	default:
		return name + "=" + sanitizeArgument(value)
	}
}

// maskArgument returns kept with secrets masked, and adds a note if the result differs from word.
func (s section) maskArgument(key, word, kept string) string {
	if kept == word {
		kept = s.im.masker.MaskText(word)
	}
	if kept != word {
		s.im.addNote("%s%s: the value may contain a secret and was replaced; restore it, or pass a secret through env with valueFrom", s.prefix, key)
	}
	return kept
}

func readCommand(s section, key string) any {
	word, _ := takeValue[string](s, key)
	if word = strings.TrimSpace(word); word == "" {
		return nil
	}
	return s.maskArgument(key, word, sanitizeArgument(word))
}

// readArguments reads an argument list. It also replaces a safe-looking word that follows a flag with a secret-like name.
func readArguments(s section, key string) any {
	items, _ := takeValue[[]any](s, key)
	var args []any
	previous := ""
	for i, item := range items {
		word := fmt.Sprint(item)
		kept := sanitizeArgument(word)
		isPort := previous == "-p" && safeValuePattern.MatchString(word)
		if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && secretNamePattern.MatchString(previous) && !strings.HasPrefix(word, "--") && !isPort {
			kept = placeholder
		}
		args, previous = append(args, s.maskArgument(fmt.Sprintf("%s[%d]", key, i), word, kept)), word
	}
	if args == nil {
		return nil
	}
	return args
}

// readEnvironment keeps only values that match safeValuePattern. Ward reads the others from its own environment.
func readEnvironment(s section, key string) any {
	variables, _ := takeValue[map[string]any](s, key)
	var env []any
	for _, written := range slices.Sorted(maps.Keys(variables)) {
		name, value := sanitizeKeyName(written), fmt.Sprint(variables[written])
		if safeValuePattern.MatchString(value) && !secretNamePattern.MatchString(name) {
			env = append(env, map[string]any{"name": name, "value": value})
			continue
		}
		s.im.addNote("%s%s.%s: the value was omitted; set that variable in the environment of `ward up`", s.prefix, key, name)
		env = append(env, map[string]any{"name": name, "valueFrom": map[string]any{"env": name}})
	}
	if env == nil {
		return nil
	}
	return env
}
