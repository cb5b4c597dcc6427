package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/hostapi"
)

// stateStore reads and writes a session's state in its open journal. It finds what has changed by comparison, so no
// caller has to mark a change. It must be discarded after an error.
type stateStore struct {
	journal  *journal.Journal
	findings journal.List[string, *advice.Finding]
	points   journal.List[string, hostapi.Point]
	activity journal.List[int64, hostapi.Activity]
	// savedFingerprint is the result of encodeFingerprint at the last load or save.
	savedFingerprint []byte
}

func newStateStore(file *journal.Journal) *stateStore {
	return &stateStore{
		journal: file,
		findings: journal.List[string, *advice.Finding]{
			Name: "findings", GetID: func(finding *advice.Finding) string { return finding.ID },
			Clone: (*advice.Finding).CloneStoredFields, IsEqual: (*advice.Finding).HasSameStoredFields,
		},
		// Only EndSeq and PinReasons of a point change, and PinReasons is replaced rather than modified.
		points: journal.List[string, hostapi.Point]{
			Name: "points", GetID: func(point hostapi.Point) string { return point.ID }, Clone: func(point hostapi.Point) hostapi.Point { return point },
			IsEqual: func(a, b hostapi.Point) bool { return a.EndSeq == b.EndSeq && hasSamePins(a, b) },
		},
		// An activity line never changes.
		activity: journal.List[int64, hostapi.Activity]{
			Name: "activity", GetID: func(line hostapi.Activity) int64 { return line.Number },
			Clone: func(hostapi.Activity) hostapi.Activity { return hostapi.Activity{} }, IsEqual: func(_, _ hostapi.Activity) bool { return true },
		},
	}
}

func hasSamePins(a, b hostapi.Point) bool { return slices.Equal(a.PinReasons, b.PinReasons) }

// load returns the stored state. A journal of format 1 has the three lists inside it, and the first save moves them out.
func (s *stateStore) load() (loaded state, err error) {
	findings, findingsErr := s.findings.Load(s.journal)
	points, pointsErr := s.points.Load(s.journal)
	activity, activityErr := s.activity.Load(s.journal)
	loaded.FindingStore.Findings, loaded.Points, loaded.Activity = findings, points, activity
	if err := errors.Join(findingsErr, pointsErr, activityErr, s.journal.LoadState(&loaded)); err != nil {
		return state{}, err
	}
	loaded.upgradeOutcomes()
	s.savedFingerprint, err = encodeFingerprint(&loaded)
	return loaded, err
}

// save writes current and the pending events in one transaction, and reports whether it wrote.
//
// Unless isForced is true, it does not write for an advisor's cursor or a point's EndSeq alone. Those advance often, a
// crash that loses them loses no work, and each write costs the agent two fsyncs. They are stored with the next write.
func (s *stateStore) save(current *state, isForced bool) (hasWritten bool, err error) {
	fingerprint, err := encodeFingerprint(current)
	if err != nil {
		return false, err
	}
	if !isForced && !s.journal.HasPendingEvents() && bytes.Equal(fingerprint, s.savedFingerprint) && !s.haveListsChanged(current) {
		return false, nil
	}
	s.savedFingerprint = fingerprint
	return true, s.journal.SaveState(omitLists(current), slices.Concat(
		s.findings.TakeChanges(current.FindingStore.Findings), s.points.TakeChanges(current.Points), s.activity.TakeChanges(current.Activity),
	)...)
}

func (s *stateStore) haveListsChanged(current *state) bool {
	return s.activity.HasChanged(current.Activity, s.activity.IsEqual) || s.points.HasChanged(current.Points, hasSamePins) ||
		s.findings.HasChanged(current.FindingStore.Findings, (*advice.Finding).HasSameStoredFields)
}

func omitLists(current *state) *state {
	core := *current
	core.FindingStore.Findings, core.Points, core.Activity = nil, nil, nil
	return &core
}

// encodeFingerprint encodes current without its lists and the advisors' cursors.
func encodeFingerprint(current *state) ([]byte, error) {
	core := omitLists(current)
	core.Advisors = make(map[string]*advisorProgress, len(current.Advisors))
	for name, progress := range current.Advisors {
		core.Advisors[name] = new(*progress)
		core.Advisors[name].Cursor = 0
	}
	return json.Marshal(core)
}
