package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"

	"wardcouncil.io/ward/api/v1alpha1"
)

var errNoVector = errors.New("embedding: the reply holds no vector")

// Embed returns the dense vector of a text, from a Model of provider openai. It follows no redirect.
func Embed(ctx context.Context, spec v1alpha1.ModelSpec, credentials Credentials, text string) ([]float32, error) {
	client := &http.Client{Transport: transport{baseURL: parseBaseURL(spec.BaseURL), header: buildHeader(v1alpha1.ProviderOpenAI, credentials)}}
	service := openai.NewEmbeddingService(append(buildOpenAIOptions(spec), option.WithHTTPClient(client))...)
	reply, err := service.New(ctx, openai.EmbeddingNewParams{Model: spec.Model, Input: openai.EmbeddingNewParamsInputUnion{OfString: openai.String(text)}})
	if err != nil {
		return nil, fmt.Errorf("embedding: %w", cmp.Or[error](ctx.Err(), sanitizeError(err, credentials)))
	}
	if len(reply.Data) == 0 {
		return nil, errNoVector
	}
	vector, err := reply.Data[0].Float32()
	if err == nil && len(vector) == 0 {
		err = errNoVector
	}
	return vector, err
}
