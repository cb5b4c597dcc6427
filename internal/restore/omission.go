package restore

import (
	"fmt"
	"regexp"
	"slices"
)

// OmissionReason is the reason that a path is omitted from a point or a restore. Its values are stored in commits and journals.
type OmissionReason string

// Reasons that a point omits a path's content. Only points in the first format have Credential, HiddenCredential and ConversionFailed.
const (
	TooLarge         OmissionReason = "untracked, and over the size limit"
	Credential       OmissionReason = "untracked, and may hold a credential"                       //nolint:gosec // not a credential
	HiddenCredential OmissionReason = "its changes are hidden from git, and may hold a credential" //nolint:gosec // not a credential
	OverQuota        OmissionReason = "untracked, and over the quota"
	Unreadable       OmissionReason = "cannot be read"
	ConversionFailed OmissionReason = "git cannot stage it, as when its filter fails"
	InvalidName      OmissionReason = "git refuses the name"
	Submodule        OmissionReason = "a submodule, whose content is not covered"
	NestedRepository OmissionReason = "a nested repository, whose content is not covered"
)

// Reasons that occur only in UnheldPath and Result.NotSaved.
const (
	LargeIgnoredDirectory OmissionReason = "an ignored directory that is over the size limit"
	GitDirectory          OmissionReason = "a git directory"
	Generated             OmissionReason = "ignored dependencies or build output"
	TimedOut              OmissionReason = "could not be saved before the deadline"
	OutsideDirectory      OmissionReason = "outside the directory that the point covers"
)

// Reasons that a restore or a patch skips a path.
const (
	NotRecoverable OmissionReason = "no point can hold its present content"
	Unavailable    OmissionReason = "the point's version is missing or corrupt"
	PathConflict   OmissionReason = "something else is in its place, and would have to be deleted"
	Withheld       OmissionReason = "now ignored, private or omitted"
	UnsafeName     OmissionReason = "its name cannot be written in a command"
)

// maxNamedOmissions limits the length of Omissions.Named.
const maxNamedOmissions = 100

// Omission is an omitted path.
type Omission struct {
	Path   string         `json:"path"`
	Reason OmissionReason `json:"cause"`
}

func (o Omission) String() string { return fmt.Sprintf("%q (%s)", o.Path, o.Reason) }

// Omissions counts the paths that a point omits, and lists the first maxNamedOmissions of them.
type Omissions struct {
	Count int        `json:"count,omitempty"`
	Named []Omission `json:"named,omitempty"`
}

func (o *Omissions) merge(more Omissions) {
	o.Count += more.Count
	o.Named = append(o.Named, more.Named[:min(len(more.Named), maxNamedOmissions-len(o.Named))]...)
}

// ContainsPath reports whether path is in o.Named.
func (o Omissions) ContainsPath(path string) bool {
	return slices.ContainsFunc(o.Named, func(omission Omission) bool { return omission.Path == path })
}

// FormatLines formats up to limit omissions, followed by the count of the rest.
func (o Omissions) FormatLines(limit int) (lines []string) {
	for _, omission := range o.Named[:min(len(o.Named), limit)] {
		lines = append(lines, omission.String())
	}
	if rest := o.Count - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return lines
}

var (
	// privateKey requires a key body after the header, so that code which only mentions the header does not match.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)`)
	// lessonsPath also matches the file of a MemoryEngine with a custom file name.
	lessonsPath = regexp.MustCompile(`(?i)/(\.ward/[^/]+|\.dsh-omp-advisor/lessons)\.md$`)
	// gitName matches the names that some file system treats as .git, which fsck rejects.
	gitName = regexp.MustCompile(`(?i)(^|\\)(\p{Cf}*\.\p{Cf}*g\p{Cf}*i\p{Cf}*t\p{Cf}*|git~1)[. ]*($|[:\\])`)
)

func containsPrivateKey(content []byte) bool { return privateKey.Match(content) }

func isGitName(name string) bool { return gitName.MatchString(name) }

// IsLessonsFile reports whether path is a lessons file, which a restore must never overwrite.
func IsLessonsFile(path string) bool { return lessonsPath.MatchString(path) }
