package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/outcome/store"
)

const (
	// A host writes at most reportWriteBurst OutcomeReports at once, and then one every reportWriteInterval.
	reportWriteBurst    = 20
	reportWriteInterval = 2 * time.Minute
	reportPollInterval  = time.Second
	reportRetryInterval = 15 * time.Second
	// finalPublishTimeout bounds the last write of a host that is stopping.
	finalPublishTimeout = 2 * time.Second
)

// OutcomePublisher writes the host's shared outcomes to a cluster, as one OutcomeReport for each day.
type OutcomePublisher struct {
	// Connection's Client must not be cached, since a host has no use for the reports of earlier days.
	Connection
	Store *store.Store
	// Flush saves the outcomes of all sessions in Store.
	Flush func()
	// ClusterKey selects the shared records in Store.
	ClusterKey string
	// Secret makes the reports' names unpredictable, so that no other developer can create one of them first.
	Secret []byte
	Log    logr.Logger
}

func newReportLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(reportWriteInterval), reportWriteBurst)
}

// Start publishes until ctx ends, and once more then.
func (p *OutcomePublisher) Start(ctx context.Context) error {
	limiter := newReportLimiter()
	var lastError string
	for {
		delay := reportPollInterval
		if err := p.publishChanges(ctx, limiter); err != nil && ctx.Err() == nil {
			if delay = reportRetryInterval; err.Error() != lastError {
				lastError = err.Error()
				p.Log.Error(err, "Cannot publish outcomes: they are kept, and sent later")
			}
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			p.Flush()
			final, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalPublishTimeout)
			_ = p.publishChanges(final, newReportLimiter()) // the next start retries
			cancel()
			return nil
		}
	}
}

// publishChanges publishes the days that have changed, newest first, while limiter has tokens. A failure uses no token.
func (p *OutcomePublisher) publishChanges(ctx context.Context, limiter *rate.Limiter) error {
	days, err := p.Store.ListUnpublishedDays()
	for index := len(days) - 1; index >= 0 && err == nil && limiter.Tokens() >= 1; index-- {
		var hasWritten bool
		if hasWritten, err = p.publishDay(ctx, days[index]); hasWritten {
			limiter.Allow()
		}
	}
	return err
}

func (p *OutcomePublisher) publishDay(ctx context.Context, day string) (hasWritten bool, err error) {
	records, revision, err := p.Store.ListShared(day, p.ClusterKey)
	if err != nil {
		p.Log.Error(err, "Some outcomes cannot be read, and are not published")
	}
	for _, spec := range outcome.BuildReports(p.Owner, p.HostName, records) {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
			hasWritten, err = p.writeReport(ctx, spec)
			return err
		})
		if err != nil {
			return false, fmt.Errorf("writing the OutcomeReport of %s: %w", day, err)
		}
	}
	return hasWritten, p.Store.MarkPublished(day, revision)
}

func (p *OutcomePublisher) writeReport(ctx context.Context, current v1alpha1.OutcomeReportSpec) (hasWritten bool, err error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%x %s %s", p.Secret, p.Owner, current.Day))
	key := p.buildKey(fmt.Sprintf("%s-%x", current.Day, digest[:8]))
	var report v1alpha1.OutcomeReport
	getErr := p.Client.Get(ctx, key, &report)
	if client.IgnoreNotFound(getErr) != nil {
		return false, getErr
	}
	published := report.Spec
	if report.Spec = outcome.UpdateReport(published, current); equality.Semantic.DeepEqual(published, report.Spec) {
		return false, nil
	}
	report.Namespace, report.Name = key.Namespace, key.Name
	metav1.SetMetaDataLabel(&report.ObjectMeta, v1alpha1.LabelDay, strings.ReplaceAll(current.Day, "-", ""))
	if len(report.Spec.Audit) > len(published.Audit) || !maps.Equal(outcome.CountMetrics(published), outcome.CountMetrics(report.Spec)) {
		metav1.SetMetaDataLabel(&report.ObjectMeta, v1alpha1.LabelUnrecorded, "true")
	}
	if getErr != nil {
		return true, p.Client.Create(ctx, &report, client.FieldOwner(hostOwner))
	}
	return true, p.Client.Update(ctx, &report, client.FieldOwner(hostOwner))
}
