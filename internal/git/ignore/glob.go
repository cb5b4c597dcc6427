package ignore

import (
	"regexp"
	"strings"
)

// glob is a compiled pattern. As in git it matches bytes, so ? does not match a multibyte character.
type glob []token

type token struct {
	kind  tokenKind
	bytes byteSet
}

type tokenKind uint8

const (
	tokenByte        tokenKind = iota
	tokenStar                  // *
	tokenDirectories           // **/
	tokenRemainder             // a final **
)

type byteSet [4]uint64

func (s *byteSet) add(c byte)      { s[c/64] |= 1 << (c % 64) }
func (s *byteSet) has(c byte) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s *byteSet) addOtherCase() {
	for c := byte('a'); c <= 'z'; c++ {
		if upper := c - 'a' + 'A'; s.has(c) || s.has(upper) {
			s.add(c)
			s.add(upper)
		}
	}
}

// invert returns the complement of s, without the slash.
func (s *byteSet) invert() byteSet {
	return byteSet{^s[0] &^ (1 << '/'), ^s[1], ^s[2], ^s[3]}
}

// compileGlob returns false for a malformed pattern, which in git matches nothing.
func compileGlob(source string, foldCase bool) (glob, bool) {
	var g glob
	for offset := 0; offset < len(source); {
		var next token
		length := 1
		switch source[offset] {
		case '*':
			next.kind, length = parseStars(source, offset)
		case '?':
			next.bytes = next.bytes.invert()
		case '[':
			if next.bytes, length = parseBracket(source[offset:], foldCase); length == 0 {
				return nil, false
			}
		case '\\':
			if offset++; offset == len(source) {
				return nil, false
			}
			fallthrough
		default:
			next.bytes.add(source[offset])
			if foldCase {
				next.bytes.addOtherCase()
			}
		}
		g, offset = append(g, next), offset+length
	}
	return g, true
}

// parseStars parses consecutive asterisks. They match across directories only if they are a whole path component.
func parseStars(source string, offset int) (kind tokenKind, length int) {
	rest := strings.TrimLeft(source[offset:], "*")
	length = len(source) - offset - len(rest)
	if length > 1 && (offset == 0 || source[offset-1] == '/') {
		if rest == "" {
			return tokenRemainder, length
		}
		if rest[0] == '/' {
			return tokenDirectories, length + 1
		}
	}
	return tokenStar, length
}

var namedClass = regexp.MustCompile(`^\[:[^\]]*:\]`)

// parseBracket parses the bracket expression at the start of source. length is 0 if it is malformed.
func parseBracket(source string, foldCase bool) (set byteSet, length int) {
	first := 1
	negated := strings.HasPrefix(source, "[!") || strings.HasPrefix(source, "[^")
	if negated {
		first++
	}
	for offset := first; offset < len(source); {
		if source[offset] == ']' && offset > first {
			if foldCase {
				set.addOtherCase()
			}
			if set = set.invert(); !negated {
				set = set.invert()
			}
			return set, offset + 1
		}
		if name := namedClass.FindString(source[offset:]); name != "" {
			if !set.addClass(name) {
				break
			}
			offset += len(name)
			continue
		}
		var low, high byte
		low, offset = parseEscapedByte(source, offset)
		set.add(low)
		if offset+1 < len(source) && source[offset] == '-' && source[offset+1] != ']' {
			high, offset = parseEscapedByte(source, offset+1)
			for c := high; c > low; c-- {
				set.add(c)
			}
		}
	}
	return set, 0
}

func parseEscapedByte(source string, offset int) (c byte, next int) {
	if source[offset] == '\\' && offset+1 < len(source) {
		offset++
	}
	return source[offset], offset + 1
}

// addClass adds a class such as [:alpha:], and reports whether there is one of that name.
func (s *byteSet) addClass(name string) bool {
	class, err := regexp.Compile("[" + name + "]")
	if err != nil {
		return false
	}
	for c := range byte(128) {
		if class.Match([]byte{c}) {
			s.add(c)
		}
	}
	return true
}

func (g glob) matches(text string) bool {
	// Matching the single-byte tokens at both ends first rejects most names early.
	for len(g) > 0 && g[0].kind == tokenByte {
		if text == "" || !g[0].bytes.has(text[0]) {
			return false
		}
		g, text = g[1:], text[1:]
	}
	for len(g) > 0 && g[len(g)-1].kind == tokenByte {
		if text == "" || !g[len(g)-1].bytes.has(text[len(text)-1]) {
			return false
		}
		g, text = g[:len(g)-1], text[:len(text)-1]
	}
	// reached[i] is true if the tokens so far can match text[:i]. This avoids backtracking.
	reached := make([]bool, len(text)+1)
	reached[0] = true
	for i := range g {
		g[i].advance(reached, text)
	}
	return reached[len(text)]
}

func (s *token) advance(reached []bool, text string) {
	if s.kind == tokenByte {
		for i := len(text); i > 0; i-- {
			reached[i] = reached[i-1] && s.bytes.has(text[i-1])
		}
		reached[0] = false
		return
	}
	open := false
	for i := range len(text) {
		slash := text[i] == '/'
		open = (open || reached[i]) && (s.kind != tokenStar || !slash)
		reached[i+1] = reached[i+1] || open && (s.kind != tokenDirectories || slash)
	}
}
