package checks

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/policy"
)

const maxNotifiedKeys = 32

// TakeNotices returns what keeps the policy from applying, each cause once in a session. The caller holds the lock.
func (t *Tracker) TakeNotices() (notices []message.Message) {
	add := func(version string, notice message.Message) {
		notice = t.service.options.Text.SanitizeMessage(notice)
		key := fmt.Sprintf("%.8x", sha256.Sum256([]byte(version+notice.String())))
		if keys := t.state.NotifiedKeys; !slices.Contains(keys, key) {
			t.state.NotifiedKeys = append(keys[max(0, len(keys)+1-maxNotifiedKeys):], key)
			t.session.LogActivity(notice)
			t.editSummary(func(summary *hostapi.TurnSummary) {
				summary.Notices = append(slices.Clip(summary.Notices), notice.Render())
			})
			notices = append(notices, notice)
		}
	}
	effective := t.service.options.ResolvePolicy(t.session.GetInfo().Dir)
	switch project := effective.Project; {
	case project.Err != nil:
	case project.State == policy.ProjectPending:
		add(project.Digest, message.NoticeProjectPending.New())
	case project.State == policy.ProjectChanged:
		add(project.Digest, message.NoticeProjectChanged.New())
	}
	if effective.Err != nil {
		add(effective.Project.Digest, message.NoticePolicyInvalid.New(effective.Err))
	}
	for _, pending := range effective.PendingChecks {
		if pending.Source.File == "" {
			add("", message.NoticePolicyPending.New(pending.Source.Policy))
		}
	}
	if t.skipReason != nil {
		add(fmt.Sprint(t.log.turnSeq), message.NoticeChangesUnchecked.New(t.skipReason))
	}
	for _, dir := range t.uncheckedDirs {
		add(fmt.Sprint(t.log.turnSeq), message.NoticeDirectoryUnchecked.New(dir))
	}
	t.skipReason, t.uncheckedDirs = nil, nil
	return notices
}
