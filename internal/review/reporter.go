package review

import (
	"context"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

// reportTimeout bounds a report. A report is not cancelled with its worker, so that no spend is lost.
const reportTimeout = 30 * time.Second

// progressReporter sends an advisor's state, progress and spend to the host.
type progressReporter struct {
	host    link.Host
	lease   link.Lease
	advisor string
	models  *modelSelector
	health  *healthTracker
	// cursor is the last event that the host has recorded as processed by the advisor.
	cursor int64
	// unreportedSpend is the last call's. It is sent with the next report, which saves a journal write before the advice.
	unreportedSpend v1alpha1.Spend
}

// sendReport adds the advisor's state and unreportedSpend to report, renders its text fields from the codes, and sends it.
func (p *progressReporter) sendReport(ctx context.Context, report link.ProgressReport) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	report.Lease, report.Advisor, report.Model, report.State = p.lease, p.advisor, p.models.current.Name, p.health.state
	report.Message, report.MessageCodes = message.Encode[message.Part](p.health.reason)
	report.Unreviewed, report.UnreviewedCodes = message.Encode[message.Part](report.UnreviewedCodes)
	report.Activity, report.ActivityCodes = message.Encode[message.Part](report.ActivityCodes)
	report.Spend, p.unreportedSpend = p.unreportedSpend, v1alpha1.Spend{}
	if _, err := p.host.ReportProgress(ctx, report); err != nil {
		return err
	}
	p.cursor = max(p.cursor, report.EndSeq)
	return nil
}

func (p *progressReporter) reportActivity(ctx context.Context, activity message.Message) error {
	return p.sendReport(ctx, link.ProgressReport{ActivityCodes: activity})
}

// reportUnreviewed moves the cursor to endSeq without a review.
func (p *progressReporter) reportUnreviewed(ctx context.Context, endSeq int64, reason message.Message) error {
	return p.sendReport(ctx, link.ProgressReport{EndSeq: endSeq, UnreviewedCodes: reason})
}

// flushSpend sends unreportedSpend, if there is any.
func (p *progressReporter) flushSpend(ctx context.Context) error {
	if p.unreportedSpend.Calls == 0 {
		return nil
	}
	return p.sendReport(ctx, link.ProgressReport{})
}
