package redact

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// valuePattern matches a template's generated value: ‹a36› is 36 characters of the alphabet "a". A leading ~ marks a
// value that is not secret.
var valuePattern = regexp.MustCompile(`‹(~?)([a-zA-Z]+)(\d*)›`)

func generateValue(random *rand.Rand, kind string, length int) string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	generate := func(kind string, length int) string { return generateValue(random, kind, length) }
	switch kind {
	case "uuid":
		return generate("h", 8) + "-" + generate("h", 4) + "-4" + generate("h", 3) + "-a" + generate("h", 3) + "-" + generate("h", 12)
	case "pw":
		return generate("a", 7) + generate("s", 1) + generate("a", 5) + generate("d", 1)
	case "word":
		words := []string{"marmalade", "Thunder", "bluefalcon", "Winter", "orchid"}
		return words[random.IntN(len(words))] + []string{"", "42", "2031", "horse"}[random.IntN(4)]
	}
	alphabet := map[string]string{
		"a": lower + upper + digits, "b": lower + upper + digits + "+/", "u": lower + upper + digits + "-_", "l": lower,
		"U": upper + digits, "B": upper + "234567", "h": digits + "abcdef", "d": digits, "s": "!-_.^",
	}[kind]
	value := make([]byte, length)
	for i := range value {
		value[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(value)
}

// expandTemplate returns the text of one example and the secret values in it.
func expandTemplate(random *rand.Rand, template string) (text string, secrets []string) {
	text = valuePattern.ReplaceAllStringFunc(template, func(match string) string {
		parts := valuePattern.FindStringSubmatch(match)
		length, _ := strconv.Atoi(parts[3])
		value := generateValue(random, parts[2], length)
		if parts[1] == "" {
			secrets = append(secrets, value)
		}
		return value
	})
	return strings.NewReplacer("⏎", "\n", "␛", "\x1b").Replace(text), secrets
}

// containsFragment reports whether text contains 6 consecutive characters of any of secrets.
func containsFragment(text string, secrets []string) bool {
	for _, secret := range secrets {
		for start := range len(secret) - 5 {
			if strings.Contains(text, secret[start:start+6]) {
				return true
			}
		}
	}
	return false
}

// scoreCorpus masks 10 expansions of each template in path and returns the fraction for which isCorrect is true.
func scoreCorpus(t *testing.T, path string, isCorrect func(text, masked string, secrets []string) bool) float64 {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const expansionCount = 10
	random, masker := rand.New(rand.NewPCG(1, 2)), New()
	correctCount, totalCount := 0, 0
	for template := range strings.Lines(string(content)) {
		failureCount, example := 0, ""
		for range expansionCount {
			text, secrets := expandTemplate(random, strings.TrimSuffix(template, "\n"))
			if masked := masker.MaskText(text); !isCorrect(text, masked, secrets) {
				failureCount, example = failureCount+1, masked
			}
		}
		if failureCount > 0 {
			t.Logf("%d of %d wrong: %.150q", failureCount, expansionCount, example)
		}
		correctCount, totalCount = correctCount+expansionCount-failureCount, totalCount+expansionCount
	}
	t.Logf("%s: %d of %d correct", path, correctCount, totalCount)
	return float64(correctCount) / float64(totalCount)
}

func TestMaskTextMasksSecretCorpus(t *testing.T) {
	score := scoreCorpus(t, "testdata/secrets.txt", func(_, masked string, secrets []string) bool {
		return !containsFragment(masked, secrets)
	})
	if score < 0.95 {
		t.Errorf("masked fraction = %.3f, expected at least 0.95", score)
	}
}

func TestMaskTextPreservesOrdinaryCorpus(t *testing.T) {
	score := scoreCorpus(t, "testdata/ordinary.txt", func(text, masked string, _ []string) bool { return masked == text })
	if score < 1 {
		t.Errorf("unaltered fraction = %.3f, expected 1", score)
	}
}
