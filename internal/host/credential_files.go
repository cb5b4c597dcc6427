package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxCredentialFileBytes excludes a file that has a credential file's name and other content.
	maxCredentialFileBytes = 256 << 10
	// The search for credential files is on the agent's path, so it is bounded in depth and in breadth.
	maxCredentialDepth, maxCredentialDirectories, maxSubdirectoryEntries = 3, 128, 256
	maxCredentialScans                                                   = 256
)

// dependencyDirectories hold other projects' files.
var dependencyDirectories = []string{"node_modules", "vendor", "venv", "target", "__pycache__"}

// credentialScanner adds the secrets in the sessions' credential files to a masker. It is safe for concurrent use.
type credentialScanner struct {
	masker *redact.Masker
	// scans is keyed by a session's directory.
	scans *lru.Cache[string, *credentialScan]
}

// credentialScan is what has been read below one directory. Both maps are keyed by absolute path.
type credentialScan struct {
	mutex sync.Mutex
	// fileStats has a zero value if equal metadata would not prove equal content.
	fileStats   map[string]git.FileStat
	directories map[string]directoryListing
}

type directoryListing struct {
	// stat is zero if equal metadata would not prove equal entries.
	stat           git.FileStat
	subdirectories []string
}

func newCredentialScanner(masker *redact.Masker) credentialScanner {
	scans, _ := lru.New[string, *credentialScan](maxCredentialScans) // fails only for a size under 1
	return credentialScanner{masker, scans}
}

// addSecrets reads the credential files in dir that are new or have changed, before events are masked. It searches
// subdirectories only the first time and at a prompt. The caller holds no lock.
func (c credentialScanner) addSecrets(dir string, events []transcript.Event) {
	if len(events) == 0 || dir == "" {
		return
	}
	c.scans.ContainsOrAdd(dir, &credentialScan{fileStats: map[string]git.FileStat{}, directories: map[string]directoryListing{}})
	scan, isCached := c.scans.Get(dir)
	if !isCached {
		return
	}
	scan.mutex.Lock()
	defer scan.mutex.Unlock()
	depth, startTime := 0, time.Now()
	hasPrompt := slices.ContainsFunc(events, func(event transcript.Event) bool { return event.Type == transcript.User })
	// Listing the subdirectories of a home directory makes macOS ask for permissions.
	if home, _ := os.UserHomeDir(); (hasPrompt || len(scan.directories) == 0) && dir != home && dir != "/" {
		depth = maxCredentialDepth
	}
	scan.findFiles(dir, depth, startTime)
	for path, previous := range scan.fileStats {
		if stat := git.StatFile(path); stat != previous {
			scan.fileStats[path] = getStableStat(stat, startTime)
			c.readFile(path)
		}
	}
}

func (c credentialScanner) readFile(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxCredentialFileBytes {
		return
	}
	content, _ := os.ReadFile(path) //nolint:gosec // below the directory that the shim has named
	if decoded, _, err := transform.Bytes(textutil.NewDecoder(), content); err == nil {
		c.masker.AddFileSecrets(string(decoded))
	}
}

func getStableStat(stat git.FileStat, timestamp time.Time) git.FileStat {
	if !stat.IsStableAt(timestamp) {
		return git.FileStat{}
	}
	return stat
}

// findFiles adds the credential files in root and up to maxDepth levels below it to fileStats, breadth first.
func (s *credentialScan) findFiles(root string, maxDepth int, startTime time.Time) {
	level, remainingCount := []string{root}, maxCredentialDirectories
	for depth := 0; depth <= maxDepth; depth++ {
		var nextLevel []string
		for _, dir := range level[:min(len(level), remainingCount)] {
			if stat := git.StatFile(dir); stat != s.directories[dir].stat {
				s.directories[dir] = directoryListing{getStableStat(stat, startTime), s.listDirectory(dir, depth == 0)}
			}
			nextLevel, remainingCount = append(nextLevel, s.directories[dir].subdirectories...), remainingCount-1
		}
		level = nextLevel
	}
}

// listDirectory adds the credential files in dir to fileStats, and returns the subdirectories to search.
func (s *credentialScan) listDirectory(dir string, isRoot bool) (subdirectories []string) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0) //nolint:gosec // below the directory that the shim has named
	if err != nil {
		return nil // the agent cannot print what its user cannot read
	}
	defer func() { _ = file.Close() }()
	maxEntryCount := maxSubdirectoryEntries
	if isRoot {
		maxEntryCount = 0 // all
	}
	entries, _ := file.ReadDir(maxEntryCount)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			if !strings.HasPrefix(name, ".") && !slices.Contains(dependencyDirectories, name) {
				subdirectories = append(subdirectories, filepath.Join(dir, name))
			}
		case redact.IsCredentialFile(name):
			path := filepath.Join(dir, name)
			if _, isKnown := s.fileStats[path]; !isKnown {
				s.fileStats[path] = git.FileStat{}
			}
		}
	}
	slices.Sort(subdirectories)
	return subdirectories
}
