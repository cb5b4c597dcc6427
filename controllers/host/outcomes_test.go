package host

import (
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/outcome/store"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

func TestOutcomePublisherLimitsWritesAndResumes(t *testing.T) {
	env, ward := controllertest.Start(t), home.Dir(t.TempDir())
	newPublisher := func() *OutcomePublisher {
		return &OutcomePublisher{Connection: Connection{Client: env, Namespace: env.Namespace, HostName: "laptop", Owner: "developer"}, Store: store.New(ward), ClusterKey: "cluster", Log: logr.Discard()}
	}
	getReport := func() v1alpha1.OutcomeReport {
		var reports v1alpha1.OutcomeReportList
		require.NoError(t, env.List(t.Context(), &reports))
		require.Len(t, reports.Items, 1)
		return reports.Items[0]
	}
	publisher, limiter := newPublisher(), newReportLimiter()
	const sessionCount = 2 * reportWriteBurst
	for index := range sessionCount {
		record := outcome.Record{Key: fmt.Sprint(index), Day: "2027-01-09", Rows: []v1alpha1.OutcomeRow{{Counts: map[string]int64{outcome.Reviews: 1}}}}
		require.NoError(t, publisher.Store.Put(record, "cluster"))
		require.NoError(t, publisher.publishChanges(t.Context(), limiter))
	}
	assert.EqualValues(t, reportWriteBurst, getReport().Generation)

	for range 2 {
		require.NoError(t, newPublisher().publishChanges(t.Context(), newReportLimiter()))
		report := getReport()
		assert.EqualValues(t, reportWriteBurst+1, report.Generation)
		assert.EqualValues(t, sessionCount, report.Spec.Rows[0].Counts[outcome.Reviews])
		assert.NotContains(t, report.Labels, v1alpha1.LabelUnrecorded, "the manager has nothing to record")
	}
}
