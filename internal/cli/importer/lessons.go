package importer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"wardcouncil.io/ward/api/v1alpha1"
)

// importPendingLessons imports a pending-memory.json. The file's location determines the workspace of its lessons.
func (im *importer) importPendingLessons(path string, entries []section) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return err
	}
	if filepath.Base(dir) == "."+councilPlugin {
		dir = filepath.Dir(dir)
	}
	workspace, err := im.getWorkspaceName(dir)
	if err != nil {
		im.addNote("%s: skipped: %v", path, err)
		return nil
	}
	for _, entry := range entries {
		im.importLesson(entry, workspace)
	}
	return nil
}

func (im *importer) importLesson(s section, workspace string) {
	body := cmp.Or(s.takeString("text"), s.takeString("content"), s.takeString("lesson"))
	if body == "" {
		im.addNote("%s: skipped: text is empty", s)
		return
	}
	spec := map[string]any{"text": body, "decision": v1alpha1.DecisionPending, "scope": map[string]any{"workspace": workspace}}
	s.copyFields(spec,
		fieldMapping{"tags", "tags", readList},
		fieldMapping{"advisor", "advisor", readString},
		fieldMapping{"engines", "engines", im.readEngineNames},
		fieldMapping{"engineIds", "engines", im.readEngineNames},
	)
	s.reportUnknownKeys()
	// The same lesson gets the same name, so that a second import adds nothing.
	sum := sha256.Sum256([]byte(workspace + "\x00" + body))
	im.addResource(s, "Lesson", fmt.Sprintf("imported-%x", sum[:6]), spec)
}
