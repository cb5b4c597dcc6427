package host

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore/undo"
)

func TestUndoOfSessionThatWritesAboveItsSubdirectory(t *testing.T) {
	for name, commands := range map[string][]string{
		"git reset":     {"git reset -q --hard"},
		"git stash":     {"git -c user.name=test -c user.email=test@example.com stash -q"},
		"append":        {"echo agent >> ../notes"},
		"in-place edit": {"sed -i.bak /user/d ../notes"},
		"both logs":     {"echo 1 >> a; echo 1 > new", "cd .. && echo 2 >> src/a", "echo 3 >> a", "echo 4 | tee a ../notes"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPointFixture(t, "mkdir src; echo 0 | tee notes src/a"+commitScript+"echo user >> notes")
			root := paths.ResolveSymlinks(f.info.Dir)
			f.info.ID, f.info.Dir = "subdirectory", filepath.Join(root, "src")
			f.sendEvents(newUserEvent("Work here."))
			before := readTree(t, root)
			for _, command := range commands {
				f.runShellCall(command)
			}
			after := readTree(t, root)

			plan := f.applyUndo(undo.Request{})
			assert.Equal(t, before, readTree(t, root))
			for _, directory := range plan.Directories {
				assert.Empty(t, append(directory.Partial, directory.Conflicts...))
			}
			f.reverseUndo(plan)
			assert.Equal(t, after, readTree(t, root))
		})
	}
}
