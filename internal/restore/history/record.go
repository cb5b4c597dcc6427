package history

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"wardcouncil.io/ward/internal/restore"
)

// Path is a file's path, or a directory's with a trailing slash. It is quoted in JSON if it is not valid UTF-8, which JSON cannot hold.
type Path string

// IsDirectory reports whether p is a directory's path.
func (p Path) IsDirectory() bool { return strings.HasSuffix(string(p), "/") }

// MarshalJSON implements json.Marshaler.
func (p Path) MarshalJSON() ([]byte, error) {
	if text := string(p); !utf8.ValidString(text) || strings.HasPrefix(text, `"`) {
		return json.Marshal(strconv.Quote(text))
	}
	return json.Marshal(string(p))
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Path) UnmarshalJSON(data []byte) (err error) {
	var text string
	if err = json.Unmarshal(data, &text); err == nil && strings.HasPrefix(text, `"`) {
		text, err = strconv.Unquote(text)
	}
	*p = Path(text)
	return err
}

// Version is the state of a file. It is zero if there is no file.
type Version struct {
	restore.FileVersion
	// ChangeTime is set instead of FileVersion for a file that exists, and that the point does not hold. It is the file's
	// ctime in nanoseconds, or UnknownChangeTime.
	ChangeTime int64 `json:"changeTime,omitempty"`
}

// UnknownChangeTime is the ChangeTime of a file that no longer exists.
const UnknownChangeTime = -1

// Exists reports whether v is a file.
func (v Version) Exists() bool { return v != Version{} }

// IsUnheld reports whether v is a file whose content is in no point.
func (v Version) IsUnheld() bool { return v.ChangeTime != 0 }

// Change is a change of one file. A Record may have several for a path, in the order in which they happened.
type Change struct {
	// Path is relative to the Record's Dir.
	Path   Path    `json:"path"`
	Before Version `json:"before,omitzero"`
	After  Version `json:"after,omitzero"`
	// Private is true for a credential or an ignored file.
	Private bool `json:"private,omitempty"`
	// Call is the number of the session's call that made the change, or 0 if anyone else did.
	Call int64 `json:"call,omitempty"`
}

// GetStatus returns the kind of c.
func (c Change) GetStatus() restore.Status {
	if !c.Before.Exists() {
		return restore.Added
	} else if !c.After.Exists() {
		return restore.Deleted
	}
	return restore.Modified
}

// Record is one request for a point, with the changes since the session's previous request in that directory.
// If Undo is set, it is an undo instead: Point precedes its Changes.
type Record struct {
	// Session and Dir identify the log.
	Session string `json:"-"`
	Dir     string `json:"-"`

	// Time is when the files had been read, and Seq is the session's last event when the point was requested.
	Time  time.Time `json:"time"`
	Seq   int64     `json:"seq,omitempty"`
	Point string    `json:"point"`
	// Previous, PreviousTime and PreviousSeq are the fields of the previous Record that is not an undo.
	Previous     string    `json:"-"`
	PreviousTime time.Time `json:"-"`
	PreviousSeq  int64     `json:"-"`

	Turn    Turn     `json:"turn,omitzero"`
	Changes []Change `json:"changes,omitempty"`
	// Directories are the changes of directories themselves.
	Directories []Change `json:"directories,omitempty"`
	// Calls are those to which the changes refer, and Running those that may write after Time.
	Calls   []Call `json:"calls,omitempty"`
	Running []Call `json:"running,omitempty"`
	Undo    *Undo  `json:"undo,omitempty"`
}

// Undo says what an undo has reverted in one log.
type Undo struct {
	// ID is the same in each log in which the undo is recorded.
	ID string `json:"id"`
	// Calls are the numbers of the calls whose changes it has reverted, and Undos the IDs of the undos that it has reversed.
	Calls []int64  `json:"calls,omitempty"`
	Undos []string `json:"undos,omitempty"`
}

// FindCall returns the call with number, or the zero Call if r has no change by it.
func (r Record) FindCall(number int64) Call {
	if index := slices.IndexFunc(r.Calls, func(call Call) bool { return call.Number == number }); index >= 0 {
		return r.Calls[index]
	}
	return Call{}
}

// ListAllChanges returns the changes of files and of directories.
func (r Record) ListAllChanges() []Change { return slices.Concat(r.Changes, r.Directories) }

// AddChange appends change to Changes or Directories.
func (r *Record) AddChange(change Change) {
	if change.Path.IsDirectory() {
		r.Directories = append(r.Directories, change)
	} else {
		r.Changes = append(r.Changes, change)
	}
}

// ResolvePath returns the absolute path of change. That of a directory keeps its trailing slash.
func (r Record) ResolvePath(change Change) string { return r.Dir + "/" + string(change.Path) }

// Records are in the order of their times.
type Records []Record

// SortByTime merges the records of several logs.
func (r Records) SortByTime() {
	slices.SortStableFunc(r, func(a, b Record) int { return a.Time.Compare(b.Time) })
}

// FindLastPoint returns the last record that is not an undo.
func (r Records) FindLastPoint() (record Record, isFound bool) {
	for _, record := range slices.Backward(r) {
		if record.Undo == nil {
			return record, true
		}
	}
	return Record{}, false
}

// Follow sets the fields of r that refer to previous.
func (r *Record) Follow(previous Record) {
	r.Previous, r.PreviousTime, r.PreviousSeq = previous.Point, previous.Time, previous.Seq
}
