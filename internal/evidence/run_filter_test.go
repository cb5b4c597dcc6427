package evidence

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilteredGoTestOutputVerifiesOnlyIfFailuresWouldShow(t *testing.T) {
	for filter, expected := range map[string]string{
		"grep ^ok":               "inconclusive",
		"head -1":                "inconclusive",
		"head -n 20":             "verified",
		"tail -1":                "verified",
		"grep -v 'no test file'": "verified",
		"grep -E '^(ok|FAIL)'":   "verified",
	} {
		assert.Equal(t, expected, formatOutcome([]events{fix, newShellEvents("go test ./... 2>&1 | "+filter, "ok  \tshop/cart\t0.01s\n"), pass}), filter)
	}
}
