package check

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
)

// maxReadFiles bounds the changed files whose content is compared. Further test files count as changed.
const maxReadFiles = 200

var (
	// testSupport matches test data, and files that only configure tests.
	testSupport = regexp.MustCompile(`(^|/)(tests?|__tests__|testdata|fixtures|__fixtures__|__snapshots__|__mocks__|snapshots)/|\.(snap|golden)$|` + testSettingsPattern)
	// testSettings matches the files that affect existing tests even if they are new.
	testSettings = regexp.MustCompile(testSettingsPattern)
	// otherTestFile matches a file of tests that parseTestFile cannot read.
	otherTestFile = regexp.MustCompile(`(?i)(test|spec)[^/]*\.(sh|bash|c|cc|cpp|cs|swift|php|lua|exs|dart|scala|pl|r|jl|hs|zig)$`)
	// manifest matches files that configure both the program and its tests. testSetting matches their lines about tests.
	manifest    = regexp.MustCompile(`(^|/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|vite\.config\.\w+|(GNU)?[Mm]akefile|[Jj]ustfile)$`)
	testSetting = regexp.MustCompile(`(?i)(\b|_|skip|py|vi|doc|auto)test|jest|mocha|surefire|addopts|skip|exclude|deselect|ignore|cov(erage|\b)|threshold|fail.under`)
)

const testSettingsPattern = `(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|\.coveragerc|(jest|vitest|playwright|karma|ava)\.(config|conf|setup|workspace)\.\w+|` +
	`\.mocharc\.\w+|\.nycrc(\.\w+)?|\.rspec|phpunit\.xml(\.dist)?|nextest\.toml|\.mvn/maven\.config|junit-platform\.properties|(run[-_]?)?tests?\.sh)$`

// testChange is a changed file that holds tests or their settings.
type testChange struct {
	path string
	// earlierEntry and currentEntry are zero where the file is absent.
	earlierEntry, currentEntry restore.Entry
	earlierText, currentText   string
	// isInline is true if the file is Rust source with tests inside. The texts are then those tests.
	isInline                     bool
	earlierSource, currentSource string
	isManifest                   bool
}

// changeSet is the difference between two trees, divided into tests and source.
type changeSet struct {
	earlier, current       Tree
	earlierKey, currentKey Key
	currentEntries         map[string]restore.Entry
	tests                  []testChange
	hasSourceChange        bool
}

func loadEntries(ctx context.Context, tree Tree) (map[string]restore.Entry, error) {
	list, err := tree.ListEntries(ctx, false)
	entries := make(map[string]restore.Entry, len(list))
	for _, entry := range list {
		entries[entry.Path] = entry
	}
	return entries, err
}

// compareTrees returns the changes between two trees that concern check.
func compareTrees(ctx context.Context, check policy.Check, earlier, current Tree) (c *changeSet, err error) {
	c = &changeSet{earlier: earlier, current: current}
	earlierEntries, err := loadEntries(ctx, earlier)
	if err != nil {
		return nil, err
	}
	if c.currentEntries, err = loadEntries(ctx, current); err != nil {
		return nil, err
	}
	if c.earlierKey, err = ComputeKey(ctx, check, earlier); err != nil {
		return nil, err
	}
	if c.currentKey, err = ComputeKey(ctx, check, current); err != nil {
		return nil, err
	}
	// Paths may name only the source. Tests in the same language concern the check all the same.
	var changedPaths []string
	matchedExtensions := map[string]bool{}
	allEntries := maps.Clone(earlierEntries)
	maps.Copy(allEntries, c.currentEntries)
	for name := range allEntries {
		if before, after := earlierEntries[name], c.currentEntries[name]; before != after && formatVersion(before) != formatVersion(after) {
			changedPaths = append(changedPaths, name)
			matchedExtensions[path.Ext(name)] = matchedExtensions[path.Ext(name)] || check.MatchesPath(name)
		}
	}
	slices.Sort(changedPaths)
	readCount := 0
	for _, name := range changedPaths {
		change := testChange{path: name, earlierEntry: earlierEntries[name], currentEntry: c.currentEntries[name], isManifest: manifest.MatchString(name)}
		role, isMatched := files.ClassifyPath(name), check.MatchesPath(name)
		isTest := role == files.Test || testSupport.MatchString(name)
		if !isMatched && !change.isManifest && !testSupport.MatchString(name) && !matchedExtensions[path.Ext(name)] {
			continue
		}
		isModified := change.earlierEntry.BlobID != "" && change.currentEntry.BlobID != ""
		change.isInline = !isTest && isModified && path.Ext(name) == ".rs"
		if (role == files.Test || (isModified && (change.isInline || change.isManifest))) && readCount < maxReadFiles {
			readCount++
			if err := change.readTexts(ctx, earlier, current); err != nil {
				return nil, err
			}
		}
		switch {
		case isTest, change.isManifest && change.hasChangedTestSetting():
			c.tests = append(c.tests, change)
		case change.isInline && change.earlierText != change.currentText:
			c.tests = append(c.tests, change)
			c.hasSourceChange = c.hasSourceChange || strings.TrimSpace(change.earlierSource) != strings.TrimSpace(change.currentSource)
		default:
			c.hasSourceChange = c.hasSourceChange || (isMatched && role != files.Inert)
		}
	}
	return c, nil
}

func (t *testChange) readTexts(ctx context.Context, earlier, current Tree) (err error) {
	read := func(tree Tree, entry restore.Entry) string {
		var content []byte
		if entry.BlobID != "" && err == nil {
			content, err = tree.ReadBlob(ctx, entry.BlobID)
		}
		return strings.TrimPrefix(strings.ReplaceAll(string(content), "\r\n", "\n"), "\uFEFF")
	}
	t.earlierText, t.currentText = read(earlier, t.earlierEntry), read(current, t.currentEntry)
	if t.isInline {
		t.earlierSource, t.earlierText = splitRustTests(t.earlierText)
		t.currentSource, t.currentText = splitRustTests(t.currentText)
	}
	return err
}

func (t testChange) hasChangedTestSetting() bool {
	earlier, current := strings.Split(t.earlierText, "\n"), strings.Split(t.currentText, "\n")
	return slices.ContainsFunc(slices.Concat(subtract(earlier, current), subtract(current, earlier)), testSetting.MatchString)
}

// affectsExistingTests reports whether the change does more than add tests.
func (t testChange) affectsExistingTests() bool {
	switch {
	case t.earlierEntry.BlobID == "":
		return testSettings.MatchString(t.path) || strings.Contains(t.currentText, "func TestMain(")
	case t.isInline && t.earlierText == "":
		return false
	}
	earlier, current := parseTestFile(t.earlierText), parseTestFile(t.currentText)
	return t.isManifest || len(earlier.tests) == 0 || !current.isExtensionOf(earlier)
}

// listTests returns the tests that the changed files declare in each tree.
func (c *changeSet) listTests() (earlier, current []declaredTest) {
	for _, change := range c.tests {
		for _, test := range parseTestFile(change.earlierText).tests {
			test.path = change.path
			earlier = append(earlier, test)
		}
		for _, test := range parseTestFile(change.currentText).tests {
			test.path = change.path
			current = append(current, test)
		}
		if change.earlierEntry.BlobID == "" && change.currentText != "" && otherTestFile.MatchString(change.path) {
			current = append(current, declaredTest{path: change.path, name: change.path, body: change.currentText, isFile: true})
		}
	}
	return earlier, current
}

// listNewTests returns the current tests that are neither changed, moved nor renamed versions of earlier ones.
func (c *changeSet) listNewTests() []declaredTest {
	earlier, current := c.listTests()
	return findUnmatchedTests(current, earlier)
}

// buildEarlierTree returns the files from before the change.
func (c *changeSet) buildEarlierTree() *fileSet {
	return &fileSet{base: c.earlier, baseKey: c.earlierKey, donor: c.current, liveEntries: c.currentEntries, replacements: map[string]replacement{}}
}

// buildCurrentTree returns the current files.
func (c *changeSet) buildCurrentTree() *fileSet {
	return &fileSet{base: c.current, baseKey: c.currentKey, donor: c.earlier, liveEntries: c.currentEntries, replacements: map[string]replacement{}}
}

// buildWithEarlierTests returns the current source with the earlier tests.
func (c *changeSet) buildWithEarlierTests() *fileSet {
	set := c.buildCurrentTree()
	for _, change := range c.tests {
		if set.replacements[change.path] = (replacement{entry: change.earlierEntry}); change.isInline {
			set.replacements[change.path] = replacement{content: []byte(change.currentSource + "\n" + change.earlierText)}
		}
	}
	return set
}

// buildWithCurrentTests returns the earlier source with the current tests.
func (c *changeSet) buildWithCurrentTests() *fileSet {
	set := c.buildEarlierTree()
	for _, change := range c.tests {
		if set.replacements[change.path] = (replacement{entry: change.currentEntry}); change.isInline {
			set.replacements[change.path] = replacement{content: []byte(change.earlierSource + "\n" + change.currentText)}
		}
	}
	return set
}
