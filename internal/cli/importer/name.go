package importer

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxSlugLength = 54

// assignName returns a resource name for label. It disambiguates labels with the same slug, such as "C# reviewer" and "C++ reviewer".
func (im *importer) assignName(kind, label string) string {
	name := slugify(label)
	if first, taken := im.labels[[2]string{kind, name}]; taken && first != label {
		return appendHash(name, label)
	}
	im.labels[[2]string{kind, name}] = label
	return name
}

// slugify converts label to a resource name. If that drops letters, it appends a hash to keep the name unique.
func slugify(label string) string {
	label = norm.NFC.String(label)
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(words, "-")
	if name != "" && len(name) <= maxSlugLength && !strings.ContainsFunc(label, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }) {
		return name
	}
	return appendHash(name, label)
}

func appendHash(name, label string) string {
	sum := sha256.Sum256([]byte(label))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.TrimSuffix(name[:min(len(name), maxSlugLength)], "-"), sum[:4]), "-")
}
