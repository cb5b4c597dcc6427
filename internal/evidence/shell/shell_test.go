package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseListsCommands(t *testing.T) {
	for source, candidate := range map[string]string{
		`cd svc && go test ./...`:                           "cd svc; go test ./...",
		`sudo -u ci env A=1 timeout 30 npx --yes jest -i`:   "jest -i",
		`uv run --with x python3.12 -m pytest -q`:           "pytest -q",
		`bash -lc 'bundle exec rspec'`:                      "rspec",
		`docker compose exec -T -u app db psql -c "select"`: "psql -c select",
		`ssh -p 22 box "make check"`:                        "make check",
		`D=$(mktemp -d); ls "$D/x" $UNSET`:                  "mktemp -d; ls /tmp/mktemp/x $UNSET",
		`git -C sub -c a=b status`:                          "git status",
		"cat <<'EOF'\n$(make) go test\nEOF":                 "cat",
		"sh <<EOF\nmake\nEOF":                               "make",
		`if make; then echo ok; fi # go test`:               "make; echo ok",
		`command -v pytest`:                                 "command -v pytest",
	} {
		commands, _, err := Parse(source, "")
		require.NoError(t, err, source)
		var actual []string
		for _, c := range commands {
			actual = append(actual, c.String())
		}
		assert.Equal(t, candidate, strings.Join(actual, "; "), source)
	}
}

func TestParseDetectsHiddenExitCodes(t *testing.T) {
	for source, exitCodeHidden := range map[string]bool{
		"make": false, "make && echo ok": false, "set -o pipefail; make | tail": false,
		"make | tail": true, "make || true": true, "make; echo done": true, "make &": true,
	} {
		commands, _, err := Parse(source, "")
		require.NoError(t, err)
		for _, c := range commands {
			if c.Name == "make" {
				assert.Equal(t, exitCodeHidden, c.ExitCodeHidden, source)
			}
		}
	}
}

func TestParseTracksDirectoriesAndRedirections(t *testing.T) {
	commands, _, err := Parse("(cd /tmp && ls); cd a; cat > b.go 2>err <<EOF\nx\nEOF", "/w")
	require.NoError(t, err)
	require.Len(t, commands, 4)
	assert.Equal(t, "/tmp", commands[1].Dir)
	assert.Equal(t, []string{"b.go"}, commands[3].Writes)
	assert.Equal(t, "/w/a/b.go", commands[3].ResolvePath("b.go"))
	assert.Equal(t, "x\n", commands[3].GetLiteralOutput())

	_, _, err = Parse(`echo "open`, "")
	assert.Error(t, err)
}
