package manager

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

// eventClient stores Events, which the embedded API lacks, and fails each Patch while patchErr is set.
type eventClient struct {
	client.Client
	events   map[string]*eventsv1.Event
	patchErr error
}

func (c *eventClient) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	if c.events[obj.GetName()] != nil {
		return apierrors.NewAlreadyExists(eventsv1.Resource("events"), obj.GetName())
	}
	c.events[obj.GetName()] = obj.(*eventsv1.Event)
	return nil
}

func (c *eventClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	if c.patchErr != nil {
		return c.patchErr
	}
	return c.Client.Patch(ctx, obj, patch, options...)
}

func TestOutcomeRecorderRecordsNothingTwice(t *testing.T) {
	env, counts := controllertest.Start(t), map[string]int64{}
	api := &eventClient{Client: env, events: map[string]*eventsv1.Event{}, patchErr: errors.New("the manager was killed")}
	recorder := &OutcomeRecorder{Client: api, Log: logr.Discard(), Count: func(_, name string, increase int64) { counts[name] += increase }}
	blocker := v1alpha1.AuditRecord{ID: "first", Action: outcome.ActionBlocker, Outcome: "raised", OutcomeSubject: v1alpha1.OutcomeSubject{Time: metav1.Now()}}
	report := &v1alpha1.OutcomeReport{ObjectMeta: env.BuildMeta("report"), Spec: v1alpha1.OutcomeReportSpec{
		Day: "2027-01-09", Audit: []v1alpha1.AuditRecord{blocker}, Rows: []v1alpha1.OutcomeRow{{Counts: map[string]int64{"check.failed": 2}}},
	}}
	env.CreateAll(report)
	reconcile := func() error {
		_, err := recorder.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(report)})
		return err
	}
	require.Error(t, reconcile())
	api.patchErr = nil
	require.NoError(t, errors.Join(reconcile(), reconcile()))
	assert.Len(t, api.events, 1)
	assert.Equal(t, map[string]int64{"check.failed": 2, "audit.blocker": 1}, counts)

	clear(api.events) // they expire
	blocker.ID = "second"
	env.Edit(report, func() {
		report.Spec.Audit, report.Spec.Rows[0].Counts["check.failed"] = append(report.Spec.Audit, blocker), 3
	})
	require.NoError(t, reconcile())
	assert.Len(t, api.events, 1)
	assert.Equal(t, map[string]int64{"check.failed": 3, "audit.blocker": 2}, counts)
}

func TestOutcomeRecorderDeletesExpiredReports(t *testing.T) {
	env := controllertest.Start(t)
	for _, day := range []string{"20260712", "20260713"} {
		report := &v1alpha1.OutcomeReport{ObjectMeta: env.BuildMeta(day), Spec: v1alpha1.OutcomeReportSpec{Day: "2026-07-" + day[6:]}}
		report.Labels = map[string]string{v1alpha1.LabelDay: day}
		env.CreateAll(report)
	}
	recorder := &OutcomeRecorder{Client: env, APIReader: env, Namespace: env.Namespace}
	require.NoError(t, recorder.deleteExpired(t.Context(), time.Date(2027, 1, 9, 12, 0, 0, 0, time.UTC)))
	var reports v1alpha1.OutcomeReportList
	require.NoError(t, env.List(t.Context(), &reports))
	require.Len(t, reports.Items, 1)
	assert.Equal(t, "20260713", reports.Items[0].Name, "180 days are kept")
}
