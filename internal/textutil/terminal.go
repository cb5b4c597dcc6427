package textutil

import (
	"regexp"
	"strings"
)

// escapePattern matches a terminal's control sequences (CSI), operating system commands (OSC) and character set changes.
var escapePattern = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])`)

// StripEscapes removes colour codes and other terminal escape sequences.
func StripEscapes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return escapePattern.ReplaceAllString(text, "")
}
