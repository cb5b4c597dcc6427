package restore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatcherFailureCausesFullScans(t *testing.T) {
	p := newGitProject(t, "mkdir d; echo a > d/a"+commitAll)
	p.mustCreatePoint()
	watcher := p.tracker.watcher
	require.True(t, watcher.drain())
	watcher.failed.Store(true) // as at the user's limit on watches
	p.writeFile("new/n", "unwatched")
	p.requireMatchesGit()
	assert.False(t, watcher.drain())
	p.writeFile("new/n", "changed")
	p.requireMatchesGit()
}
