package shell

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// No command is run. Parse receives arbitrary agent input, so it must terminate and be deterministic.
func FuzzParse(f *testing.F) {
	for _, source := range []string{
		"cd a && FOO=1 timeout 5 go test ./... 2>&1 | tail -n 3 || true",
		`sudo -u x env -i bash -lc 'sh -c "echo $(date) > \"a b\""'`,
		"for f in *.go; do cat <<EOF >$f\n${x:-y}\nEOF\ndone; f() { f; }; (cd ..; xargs -n1 ls) &",
		"echo {a,b}{1..3} $((1/0)) $'\\x00' <(ls) ~/x; eval; env; timeout; sh -c; cd; ''",
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		commands, endDir, err := Parse(source, "/work")
		again, endAgain, errAgain := Parse(source, "/work")
		require.Equal(t, err, errAgain)
		require.Equal(t, endDir, endAgain)
		require.Equal(t, commands, again)
	})
}
