package host

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/outcome/store"
)

const (
	// counterSaveInterval is the interval between saves of the sessions in which only counters have changed. In a cluster
	// each such save leads to one API write for the host.
	counterSaveInterval = 5 * time.Minute
	// hostRecordKey is the Key of the audit records that belong to no session.
	hostRecordKey = "host"
	// sharedDirsFile lists the directories whose outcomes have been shared, so that a revocation is seen after a restart too.
	sharedDirsFile = "shared-directories.json"
)

// GetLocalUser returns the name of the system's user, who is the developer of a single machine.
var GetLocalUser = sync.OnceValue(func() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "uid " + strconv.Itoa(os.Getuid())
})

// SharedDirectory is an entry of sharedDirsFile. Its JSON is a stored format.
type SharedDirectory struct {
	Remote     string `json:"remote,omitempty"`
	Repository string `json:"repository"`
}

// OutcomeService copies the sessions' outcomes from their journals to files that outlive them. A copy replaces the
// previous one, so repeating it after a crash counts nothing twice.
type OutcomeService struct {
	// Store has the copies.
	Store *store.Store

	env      *environment
	sessions *sessionRegistry

	// mu orders the copies of a session, and guards the remaining fields. It is acquired before any session's lock.
	mu              sync.Mutex
	lastCounterSave time.Time
	lastError       string
	// sharedDirs is the content of sharedDirsFile, or nil if it has not been read.
	sharedDirs map[string]SharedDirectory
}

// sweep saves the sessions whose findings or audit records have changed. Every counterSaveInterval it saves all that
// have changed, and deletes the expired days.
func (o *OutcomeService) sweep(now time.Time) {
	o.mu.Lock()
	isFullSave := now.Sub(o.lastCounterSave).Abs() >= counterSaveInterval
	if isFullSave && !o.env.Replay {
		o.lastCounterSave = now
		o.logError(o.Store.Prune(o.getFirstRetainedDay()))
	}
	o.mu.Unlock()
	o.saveSessions(isFullSave)
}

// Flush saves every session that has changed.
func (o *OutcomeService) Flush() { o.saveSessions(true) }

func (o *OutcomeService) saveSessions(includesCounters bool) {
	for _, s := range o.sessions.list() {
		o.mu.Lock()
		var snapshot *outcomeSnapshot
		s.withLock(func() { snapshot = s.takeOutcomeSnapshot(includesCounters) })
		o.saveSnapshot(s, snapshot)
		o.mu.Unlock()
	}
}

// deleteSessionIf is sessionRegistry.deleteIf, with a last copy of the session's outcomes.
func (o *OutcomeService) deleteSessionIf(s *session, shouldDelete func() bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sessions.deleteIf(s, func() bool {
		if !shouldDelete() {
			return false
		}
		o.saveSnapshot(s, s.takeOutcomeSnapshot(true)) // an error must not keep a journal on a full disk
		return true
	})
}

// outcomeSnapshot is the committed outcomes of a session at one revision.
type outcomeSnapshot struct {
	records         []outcome.Record
	revision        int64
	digest          string
	isShared        bool
	dir, repository string
}

// takeOutcomeSnapshot returns nil if there is nothing to save. The caller holds OutcomeService.mu and the session's lock.
func (s *session) takeOutcomeSnapshot(includesCounters bool) *outcomeSnapshot {
	tracker, isShared := &s.outcomes, s.sharing.isShared() && s.sharing.areOutcomesCovered
	if tracker.isShared != isShared { // consent changes without a new revision
		tracker.isShared, tracker.savedRevision, tracker.inspectedRevision = isShared, 0, 0
	}
	if s.env.Replay || tracker.savedRevision == s.revision+1 || !includesCounters && tracker.inspectedRevision == s.revision+1 || !s.commitStagedChanges() {
		return nil
	}
	tracker.inspectedRevision = s.revision + 1
	snapshot := &outcomeSnapshot{
		records: s.state.buildOutcomeRecords(s.name), revision: s.revision + 1, isShared: isShared,
		dir: s.state.Info.Dir, repository: s.state.Outcomes.Repository,
	}
	var digest strings.Builder
	for _, record := range snapshot.records {
		for _, finding := range record.Findings {
			fmt.Fprint(&digest, finding.Finding, finding.State, finding.Rating, finding.Severity, len(finding.Sources))
		}
		for _, entry := range record.Audit {
			digest.WriteString(entry.ID)
		}
	}
	if s.state.hasEnded() {
		fmt.Fprint(&digest, "ended", s.advisors.hasBacklog())
	}
	if digest.Len() > 0 {
		snapshot.digest = fmt.Sprintf("%t %x", snapshot.isShared, sha256.Sum256([]byte(digest.String())))
	}
	if !includesCounters && snapshot.digest == tracker.savedDigest {
		return nil
	}
	return snapshot
}

// commitStagedChanges reports whether the state in memory is the stored one, so that a crash cannot undo a copy of it.
func (s *session) commitStagedChanges() bool {
	if s.store != nil && !s.env.isClosed.Load() {
		_ = s.commit() // an error is kept in journalErr
	}
	return s.journalErr == nil && !s.isDeleted && (s.store == nil || !s.env.isClosed.Load())
}

func (o *OutcomeService) saveSnapshot(s *session, snapshot *outcomeSnapshot) {
	if snapshot == nil {
		return
	}
	var err error
	var cluster string
	if snapshot.isShared && len(snapshot.records) > 0 {
		cluster, err = o.env.ClusterKey, o.addSharedDir(snapshot.dir, snapshot.repository)
	}
	firstDay := o.getFirstRetainedDay()
	for _, record := range snapshot.records {
		if record.Day >= firstDay {
			err = errors.Join(err, o.Store.Put(record, cluster))
		}
	}
	if o.logError(err); err == nil {
		s.outcomes.savedRevision, s.outcomes.savedDigest = snapshot.revision, snapshot.digest
	}
}

func (o *OutcomeService) getFirstRetainedDay() string {
	return outcome.GetFirstRetainedDay(o.env.retention.advance(o.env.Now()), o.env.getCouncil().OutcomeRetention.Duration.Duration)
}

func (o *OutcomeService) logError(err error) {
	if err != nil && err.Error() != o.lastError {
		o.lastError = err.Error()
		o.env.Log.Error(err, "Cannot save outcomes")
	}
}

func (o *OutcomeService) loadSharedDirs() {
	if o.sharedDirs == nil {
		o.logError(store.ReadJSON(o.env.Home.Path(sharedDirsFile), &o.sharedDirs))
	}
	if o.sharedDirs == nil {
		o.sharedDirs = map[string]SharedDirectory{}
	}
}

func (o *OutcomeService) addSharedDir(dir, repository string) error {
	o.loadSharedDirs()
	if _, isKnown := o.sharedDirs[dir]; isKnown {
		return nil
	}
	remote, _ := git.ReadRemoteName(dir) // on error, no remote grant matches
	o.sharedDirs[dir] = SharedDirectory{Remote: remote, Repository: repository}
	return store.WriteJSON(o.env.Home.Path(sharedDirsFile), o.sharedDirs)
}

// recordRevocations adds an audit record for each repository with shared outcomes that grants no longer cover.
func (o *OutcomeService) recordRevocations(grants consent.Grants) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loadSharedDirs()
	repositories := map[string]bool{}
	for dir, shared := range o.sharedDirs {
		if !grants.AllowsSharing(dir, shared.Remote) && !IsDirectoryShared(grants, dir) {
			repositories[shared.Repository] = true
			delete(o.sharedDirs, dir)
		}
	}
	for _, repository := range slices.Sorted(maps.Keys(repositories)) {
		o.addHostAudit(outcome.ActionRevocation, auditNotShared, repository, o.env.ClusterKey)
	}
	if len(repositories) > 0 {
		o.logError(store.WriteJSON(o.env.Home.Path(sharedDirsFile), o.sharedDirs))
	}
}

// recordOverrides adds an audit record for each advisor that a Workspace of current enables or disables, and did not in previous.
func (o *OutcomeService) recordOverrides(previous, current *Config) {
	listOverrides := func(spec v1alpha1.WorkspaceSpec) map[string]string {
		overrides := map[string]string{}
		for _, name := range spec.Enable {
			overrides[name] = auditEnabled
		}
		for _, name := range spec.Disable {
			overrides[name] = auditDisabled
		}
		return overrides
	}
	previousSpecs := map[string]v1alpha1.WorkspaceSpec{}
	for _, workspace := range previous.Workspaces {
		previousSpecs[workspace.Name] = workspace.Spec
	}
	for _, workspace := range current.Workspaces {
		before, after := listOverrides(previousSpecs[workspace.Name]), listOverrides(workspace.Spec)
		for name := range before {
			if after[name] == "" {
				after[name] = auditReset
			}
		}
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if after[name] == before[name] {
				continue
			}
			if after[name] == auditDisabled && current.isAdvisorRequired(name) {
				after[name] = auditIgnored
			}
			// Whoever edits the Workspace controls spec.path, so it is used only if it yields the Workspace's name.
			if home.BuildWorkspaceName(o.env.Name, workspace.Spec.Path) == workspace.Name {
				o.recordInDirectory(outcome.ActionOverride, after[name], workspace.Spec.Path, name)
			}
		}
	}
}

func (c *Config) isAdvisorRequired(name string) bool {
	return slices.ContainsFunc(c.Advisors, func(advisor v1alpha1.Advisor) bool { return advisor.Name == name && advisor.Spec.Required })
}

// RecordRefusedOverride adds an audit record for each required advisor in request. The API stores nothing of a request that it refuses.
func (h *Host) RecordRefusedOverride(request hostapi.RefusedOverride) error {
	config := h.env.config.Load()
	required := slices.DeleteFunc(slices.Clone(request.Advisors), func(name string) bool { return !config.isAdvisorRequired(name) })
	if request.Session == "" {
		dir, isFound := h.FindWorkspaceDirectory(request.Workspace)
		if !isFound {
			return fmt.Errorf("workspace %q has no directory on this host", request.Workspace)
		}
		for _, name := range required {
			h.Outcomes.recordInDirectory(outcome.ActionOverride, auditRefused, dir, name)
		}
		return nil
	}
	s, err := h.sessions.get(request.Session)
	if err != nil {
		return err
	}
	return s.update(func() error {
		for _, name := range required {
			s.state.Outcomes.addAudit(outcome.ActionOverride, auditRefused, newSubject(s.env.Now(), name))
		}
		return nil
	})
}

// recordDeletion adds an audit record if s is live and has required advisors, whose findings and backlog the deletion discards.
func (s *session) recordDeletion() {
	var required []string
	s.read(func() {
		for _, advisor := range s.advisors.listActive() {
			if advisor.Spec.Required && !s.state.hasEnded() {
				required = append(required, advisor.Name)
			}
		}
	})
	if len(required) > 0 {
		_ = s.update(func() error { // a journal that cannot be written must still be deleted
			s.state.Outcomes.addAudit(outcome.ActionOverride, auditDeleted, newSubject(s.env.Now(), required...))
			return nil
		})
	}
}

// recordInDirectory adds an audit record that belongs to no session. The cluster gets it only if dir's outcomes are shared.
func (o *OutcomeService) recordInDirectory(action, result, dir string, sources ...string) {
	var cluster string
	if grants := o.env.grants.Load(); grants != nil && IsDirectoryShared(grants.SelectOutcomeGrants(), dir) {
		cluster = o.env.ClusterKey
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.addHostAudit(action, result, o.env.findRepositoryName(dir), cluster, sources...)
}

func (o *OutcomeService) addHostAudit(action, result, repository, cluster string, sources ...string) {
	record := newAuditRecord(action, result, newSubject(o.env.Now(), sources...))
	record.Repository = repository
	o.logError(o.Store.Put(outcome.Record{Key: hostRecordKey, Day: outcome.FormatDay(record.Time.Time), Audit: []v1alpha1.AuditRecord{record}}, cluster))
	o.env.logAuditRecord(record)
}

// ListOutcomes returns the outcomes in period, including what has not been saved yet.
func (o *OutcomeService) ListOutcomes(period outcome.Period) hostapi.Outcomes {
	collector := newOutcomeCollector(period)
	for _, s := range o.sessions.list() {
		s.withLock(func() {
			if s.commitStagedChanges() {
				collector.addSession(s.name, &s.state)
			}
		})
	}
	return collector.mergeSaved(o.Store)
}

// ReadOutcomes is OutcomeService.ListOutcomes for a Ward that is not running.
func ReadOutcomes(ward home.Dir, period outcome.Period) hostapi.Outcomes {
	collector := newOutcomeCollector(period)
	entries, err := os.ReadDir(ward.Journals())
	if !errors.Is(err, fs.ErrNotExist) {
		collector.addWarning(err)
	}
	for _, entry := range entries {
		if name, isJournal := strings.CutSuffix(entry.Name(), journalSuffix); isJournal {
			saved, err := readSavedState(filepath.Join(ward.Journals(), entry.Name()))
			if collector.addWarning(err); err == nil {
				collector.addSession(name, &saved)
			}
		}
	}
	return collector.mergeSaved(store.New(ward))
}

func readSavedState(path string) (state, error) {
	file, err := journal.Open(path, false)
	if err != nil {
		return state{}, err
	}
	saved, err := newStateStore(file).load()
	return saved, errors.Join(err, file.Close())
}

// outcomeCollector merges the outcomes in journals with their saved copies.
type outcomeCollector struct {
	period outcome.Period
	result hostapi.Outcomes
	// indexes maps the Key and Day of each of result.Records to its index.
	indexes map[[2]string]int
}

func newOutcomeCollector(period outcome.Period) *outcomeCollector {
	return &outcomeCollector{period: period, result: hostapi.Outcomes{Texts: map[string]hostapi.FindingText{}}, indexes: map[[2]string]int{}}
}

func (c *outcomeCollector) addWarning(err error) {
	if err != nil {
		c.result.Warnings = append(c.result.Warnings, strings.Split(err.Error(), "\n")...)
	}
}

func (c *outcomeCollector) addSession(name string, current *state) {
	for _, record := range current.buildOutcomeRecords(name) {
		if !c.period.Contains(record.Day) {
			continue
		}
		c.indexes[[2]string{record.Key, record.Day}], c.result.Records = len(c.result.Records), append(c.result.Records, record)
		for _, listed := range record.Findings {
			finding := current.FindingStore.Get(listed.Finding)
			c.result.Texts[hostapi.FormatFindingReference(name, finding.ID)] = hostapi.FindingText{Note: finding.Note, DeclineReason: finding.DeclineReason}
		}
	}
}

// mergeSaved must come last: a session that is deleted meanwhile is then in saved.
func (c *outcomeCollector) mergeSaved(saved *store.Store) hostapi.Outcomes {
	records, err := saved.List(c.period)
	c.addWarning(err)
	for _, record := range records {
		if index, exists := c.indexes[[2]string{record.Key, record.Day}]; exists {
			c.result.Records[index] = outcome.MergeRecords(record, c.result.Records[index])
		} else {
			c.result.Records = append(c.result.Records, record)
		}
	}
	return c.result
}
