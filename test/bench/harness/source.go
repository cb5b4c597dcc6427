package harness

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var sourceWords = strings.Fields(`account address amount batch buffer cache cart client config count customer discount entry
	event handler index invoice item key limit line message name offset order page payment price queue record request
	result session status store stream token total user value`)

// GenerateSource returns a deterministic Go file of about size bytes. Like real code, it contains numbers,
// comments, and words such as key and token that trigger the slower masking rules.
func GenerateSource(seed, size int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0)) //nolint:gosec // the same text in every run
	pickWord := func() string { return sourceWords[random.IntN(len(sourceWords))] }
	pickTitleWord := func() string { w := pickWord(); return strings.ToUpper(w[:1]) + w[1:] }
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n", pickWord())
	for text.Len() < size {
		name, value := pickTitleWord()+pickTitleWord(), pickWord()
		fmt.Fprintf(&text, "\n// %s returns the %s of each %s in a %s.\n", name, pickWord(), pickWord(), pickWord())
		fmt.Fprintf(&text, "func %s(ctx context.Context, %s *%s) (int, error) {\n", name, value, pickTitleWord())
		fmt.Fprintf(&text, "\t%s, err := %s.%s(ctx, %d)\n", pickWord(), value, pickTitleWord(), random.IntN(100_000))
		fmt.Fprintf(&text, "\tif err != nil {\n\t\treturn 0, fmt.Errorf(\"read the %s: %%w\", err)\n\t}\n", pickWord())
		fmt.Fprintf(&text, "\treturn len(%s.%s) * %d, nil\n}\n", value, pickTitleWord(), random.IntN(100))
	}
	return text.String()
}
