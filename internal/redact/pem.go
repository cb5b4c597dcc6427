package redact

import (
	"regexp"
	"strings"
)

// maxKeyLineGapBytes limits the other text between the lines of a key: headers, line numbers, file names and quotes.
const maxKeyLineGapBytes = 256

var pemBoundaryPattern = regexp.MustCompile(`(BEGIN|END)[ A-Z0-9]{0,30}PRIVATE KEY$`)

// findPrivateKey finds the body of a PEM private key, even if one end is truncated or its lines are numbered, quoted or
// joined. The BEGIN and END lines are not masked, so a reader can identify the block.
func findPrivateKey(text string, keyword span, from int) (found []span, searchedEnd int) {
	boundary := pemBoundaryPattern.FindStringSubmatch(text[max(keyword.start-40, 0):keyword.end])
	switch {
	case boundary == nil:
		return nil, from
	case boundary[1] == "BEGIN":
		return findKeyBody(text, keyword.end)
	default:
		found, _ = findKeyBody(text[:keyword.end], findKeyBodyStart(text, keyword.start, from))
		return found, keyword.end
	}
}

// findKeyBodyStart scans backward from an END line over lines that can belong to a key.
func findKeyBodyStart(text string, end, minOffset int) int {
	start := end
	for offset := end; offset > minOffset && start-offset < maxKeyLineGapBytes; {
		run := skipBackward(text, offset, minOffset, isBase64)
		if isKeyLine(text[run:offset]) {
			start = run
		}
		offset = run - 1
	}
	return start
}

// findKeyBody returns the base64 runs after start, up to the END line or other text.
func findKeyBody(text string, start int) (found []span, searchedEnd int) {
	var short []span // Short runs are a key's last line or a dummy key, if the END line follows.
	last, offset := start, start
	for offset < len(text) && offset-last < maxKeyLineGapBytes {
		if strings.HasPrefix(text[offset:], "---END") {
			return append(found, short...), offset
		}
		if strings.HasPrefix(text[offset:], "---BEGIN") {
			break
		}
		run := span{offset, skipForward(text, offset, isBase64)}
		switch {
		case strings.HasPrefix(text[offset:], `\n`) || strings.HasPrefix(text[offset:], `\r`):
			run.end = offset + 2
		case isKeyLine(text[run.start:run.end]):
			found, last = append(found, run), run.end
		case isLastLine(text, run, len(found) > 0):
			short = append(short, run)
		}
		offset = max(run.end, offset+1)
	}
	if len(found) > 0 && len(short) > 0 && strings.Count(text[min(last, short[0].start):short[0].start], "\n") <= 1 {
		found = append(found, short[0])
	}
	return found, offset
}

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

func isKeyLine(run string) bool { return len(run) >= 40 || len(run) >= 16 && hasDigit(run) }

// isLastLine reports whether a short run extends to the end of its line. Unless afterKeyLine is set, it must also look
// random.
func isLastLine(text string, run span, afterKeyLine bool) bool {
	word := text[run.start:run.end]
	if len(word) < 3 || strings.Trim(word, "0123456789") == "" || !afterKeyLine && len(word) < 8 && !hasDigit(word) {
		return false
	}
	if word == "ENCRYPTED" { // The end of the Proc-Type header.
		return false
	}
	rest := strings.TrimPrefix(text[run.end:], "...")
	return rest == "" || strings.IndexByte("\r\n\\\"'\x1b", rest[0]) >= 0 || strings.HasPrefix(rest, " ---")
}

// findKeyAfterHeader finds the lines after the header of a PuTTY or OpenVPN key.
func findKeyAfterHeader(text string, keyword span, _ int) (found []span, searchedEnd int) {
	return findKeyBody(text, keyword.end)
}
