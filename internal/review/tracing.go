package review

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/model/chat"
)

// Spans follow OpenTelemetry's GenAI conventions, of which semconv v1.41.0 is the last Go package. They hold no content:
// no prompt, reply, path or error text.

// The attributes that the conventions lack.
const (
	teamKey  = attribute.Key("ward.team")
	modelKey = attribute.Key("ward.model")
	costKey  = attribute.Key("ward.cost")
)

// NewTracer returns the value for Pool.Tracer.
func NewTracer(provider trace.TracerProvider) trace.Tracer {
	return provider.Tracer("wardcouncil.io/ward", trace.WithSchemaURL(semconv.SchemaURL))
}

// startSpan starts the span of operation on subject, with the attributes of the advisor and its current Model.
func (c *modelCaller) startSpan(ctx context.Context, operation attribute.KeyValue, subject string, kind trace.SpanKind) (context.Context, trace.Span) {
	tracer, endpoint := c.supervisor.pool.Tracer, c.models.current
	if tracer == nil {
		return ctx, noop.Span{}
	}
	attributes := []attribute.KeyValue{
		operation, semconv.GenAIProviderNameKey.String(getProviderName(endpoint.Spec)), semconv.GenAIAgentName(c.config.Name),
		semconv.GenAIConversationID(c.supervisor.session.Lease.Session), teamKey.String(c.config.Workspace.Namespace),
	}
	if endpoint.Spec.Model != "" {
		attributes = append(attributes, semconv.GenAIRequestModel(endpoint.Spec.Model))
	}
	if endpoint.Name != "" {
		attributes = append(attributes, modelKey.String(endpoint.Name))
	}
	return tracer.Start(ctx, strings.TrimSpace(operation.Value.AsString()+" "+subject), trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
}

// getProviderName returns the value of gen_ai.provider.name, which identifies the protocol rather than the server.
func getProviderName(spec v1alpha1.ModelSpec) string {
	switch spec.Provider {
	case v1alpha1.ProviderAnthropic, v1alpha1.ProviderClaudeCLI:
		return semconv.GenAIProviderNameAnthropic.Value.AsString()
	case v1alpha1.ProviderOpenAI, v1alpha1.ProviderCodexCLI:
		return semconv.GenAIProviderNameOpenAI.Value.AsString()
	}
	return spec.Provider
}

// startReviewSpan starts the parent of a review's model calls.
func (c *modelCaller) startReviewSpan(ctx context.Context) (context.Context, trace.Span) {
	return c.startSpan(ctx, semconv.GenAIOperationNameInvokeAgent, c.config.Name, trace.SpanKindInternal)
}

// startCallSpan starts the span of request.
func (c *modelCaller) startCallSpan(ctx context.Context, request chat.Request) (context.Context, trace.Span) {
	spec := c.models.current.Spec
	ctx, span := c.startSpan(ctx, semconv.GenAIOperationNameChat, spec.Model, trace.SpanKindClient)
	span.SetAttributes(semconv.GenAIRequestMaxTokens(request.MaxTokens))
	if server, err := url.Parse(spec.BaseURL); span.IsRecording() && err == nil && server.Host != "" {
		port, _ := strconv.Atoi(server.Port()) // 0 if the URL has none
		span.SetAttributes(semconv.ServerAddress(server.Hostname()), semconv.ServerPort(cmp.Or(port, map[string]int{"http": 80, "https": 443}[server.Scheme])))
	}
	return ctx, span
}

// endCallSpan ends the span of a call that returned reply and err, and cost spend.
func endCallSpan(span trace.Span, reply chat.Reply, spend v1alpha1.Spend, err error) {
	if usage := reply.Usage; usage != (chat.Usage{}) {
		span.SetAttributes(
			semconv.GenAIUsageInputTokensKey.Int64(usage.Input+usage.CacheRead+usage.CacheWrite), semconv.GenAIUsageOutputTokensKey.Int64(usage.Output),
			semconv.GenAIUsageCacheReadInputTokensKey.Int64(usage.CacheRead), semconv.GenAIUsageCacheCreationInputTokensKey.Int64(usage.CacheWrite),
			costKey.Float64(spend.Cost),
		)
	}
	switch {
	case err != nil:
	case reply.Truncated:
		span.SetAttributes(semconv.GenAIResponseFinishReasons("length"))
	case len(reply.Message.Calls) > 0:
		span.SetAttributes(semconv.GenAIResponseFinishReasons("tool_call"))
	default:
		span.SetAttributes(semconv.GenAIResponseFinishReasons("stop"))
	}
	endSpan(span, err)
}

// endSpan records only the type of err, whose text may quote a transcript.
func endSpan(span trace.Span, err error) {
	defer span.End()
	if err == nil {
		return
	}
	errorType := semconv.ErrorTypeOther
	if failure, isModelError := errors.AsType[*chat.Error](err); isModelError {
		errorType = semconv.ErrorTypeKey.String(string(failure.Kind))
	} else if failure, isReviewError := errors.AsType[*reviewError](err); isReviewError {
		errorType = semconv.ErrorTypeKey.String(string(failure.state))
	} else if errors.Is(err, context.Canceled) {
		errorType = semconv.ErrorTypeKey.String("cancelled")
	}
	span.SetAttributes(errorType)
	span.SetStatus(codes.Error, "")
}
