package host

import (
	"strings"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/advice/quote"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/host/workspace"
)

// citation identifies the lines that a finding cites. dir is the session's directory, against which path is resolved.
type citation struct{ dir, path, text string }

// citationStatus says whether a citation's file had its lines when it was last read.
type citationStatus struct {
	isMissing bool
	// stat is the file's metadata then. isStatValid is false if equal metadata would not prove equal content.
	stat        git.FileStat
	isStatValid bool
}

func (f *sessionFiles) getCitation(finding *advice.Finding) citation {
	return citation{f.state.getCurrentDir(), finding.Evidence.Path, finding.CitedText}
}

// readFile returns the masked content of path for an advisor, and path relative to its directory. The caller does not hold the lock.
func (s *session) readFile(path string) (relativePath, content string, err error) {
	var files *workspace.Workspace
	err = s.stage(func() (err error) {
		files, err = s.files.openForAdvisor(path)
		return err
	})
	if err != nil {
		return "", "", err
	}
	return files.ReadLines(path, 1, 0)
}

// readCitedFiles updates the status of each active finding's citation, and reads only the files that have changed.
// The caller does not hold the lock.
func (s *session) readCitedFiles() {
	statuses := map[citation]citationStatus{}
	var store *stateStore
	s.read(func() {
		for _, finding := range s.state.FindingStore.Findings {
			if store = s.store; store != nil && finding.CitedText != "" && !finding.Recheck && finding.IsActive() {
				statuses[s.files.getCitation(finding)] = s.files.citations[s.files.getCitation(finding)]
			}
		}
	})
	if len(statuses) == 0 {
		return
	}
	startTime, stats, contents := time.Now(), map[string]git.FileStat{}, map[string]string{}
	for cited, status := range statuses {
		stat, isKnown := stats[cited.path]
		if !isKnown {
			stat = git.StatFile(resolveAgainst(cited.dir, cited.path))
			stats[cited.path] = stat
		}
		if status.isStatValid && status.stat == stat {
			continue
		}
		if _, isRead := contents[cited.path]; !isRead {
			_, content, _ := s.readFile(cited.path) // a deleted file contains none of the lines
			contents[cited.path] = quote.StripWhitespace(content)
		}
		statuses[cited] = citationStatus{!strings.Contains(contents[cited.path], cited.text), stat, stat.IsStableAt(startTime)}
	}
	s.read(func() {
		if s.store == store { // otherwise the files were closed during the read
			s.files.citations = statuses
		}
	})
}

// markStaleFindings sets Recheck on each finding that filter accepts, if readCitedFiles did not find its cited lines.
func (f *sessionFiles) markStaleFindings(filter func(*advice.Finding) bool) {
	for _, finding := range f.state.FindingStore.Findings {
		if finding.CitedText != "" && !finding.Recheck && filter(finding) {
			finding.Recheck = f.citations[f.getCitation(finding)].isMissing
		}
	}
}
