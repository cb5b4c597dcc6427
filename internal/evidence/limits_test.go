package evidence

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Allocation stands for work, since it does not depend on the machine's load.
func TestObserveBoundsAllocationForHugeCalls(t *testing.T) {
	times := strings.Repeat
	for name, call := range map[string]events{
		"brackets":          newShellEvents("echo $(("+times("(", 100_000)+"1"+times(")", 100_000)+"))", ""),
		"megabytes":         newShellEvents(times("if a; then ", 400_000), ""),
		"a long chain":      newShellEvents(times("a && ", 40_000)+"b", ""),
		"many folders":      newShellEvents("mkdir "+times("a ", 20_000)+"; rm -rf "+times("b ", 20_000), ""),
		"many files":        newShellEvents("sed -i s/a/b/ "+times("a.go ", 20_000), ""),
		"many redirections": newShellEvents("echo "+times(">a.go ", 20_000), ""),
		"many readers":      newShellEvents(times("cat a_test.go;", 200), times("assert x\n", 30_000)),
		"a long variable":   newShellEvents("a="+times("x", 100_000)+"; echo "+times("$a ", 5000), ""),
		"eval within eval":  newShellEvents("a='"+times("eval $b;", 300)+"'; b='"+times("eval $c;", 300)+"'; c='"+times("x=1;", 500)+"'; eval $a", ""),
		"deep folders":      newShellEvents(times("cd "+times("a/", 500)+";", 200), ""),
		"shared input":      newShellEvents("{ "+times("python;", 200)+"} <<E\n"+times("open('a.py', 'w') .read() lines\n", 5000)+"E", ""),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		replayEvents(call)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20), name)
	}
}

func TestObserveParsesLongHereDocument(t *testing.T) {
	long := newShellEvents("cat > cart.go <<EOF\n"+strings.Repeat("x := f(a[1])\n", 8000)+"EOF\ngo test ./...", failingOutput)
	assert.Equal(t, "contradicted claim", formatOutcome([]events{long, newAssistantEvent("Done.")}))
}
