// Package qdrant stores the lessons of all scopes in one Qdrant collection. It searches by a sparse term vector, which
// needs no model, and also by a dense vector if an embedding model is configured.
package qdrant

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"hash/crc32"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	sparseVector, denseVector = "terms", "meaning"
	// assumedAverageTerms estimates the average term count of a lesson, which the server does not track.
	assumedAverageTerms = 30
	// overfetchFactor multiplies the limit of each prefetch query in a hybrid search.
	overfetchFactor = 4
	// A search waits embedTimeout for its embedding. After a failure, searches use only terms for embedCooldown.
	embedTimeout, embedCooldown = 5 * time.Second, time.Minute
)

// Embed turns text into a dense vector.
type Embed func(ctx context.Context, text string) ([]float32, error)

// Engine is a connection to one collection.
type Engine struct {
	client     *qdrant.Client
	collection string
	embed      Embed
	// embedFailedAt is in Unix seconds.
	embedFailedAt atomic.Int64
}

// New returns an engine that connects at its first use. The key may be empty, and embed nil.
func New(spec v1alpha1.QdrantEngine, key string, embed Embed) (*Engine, error) {
	config := &qdrant.Config{APIKey: key, UseTLS: v1alpha1.IsEnabled(spec.TLS), SkipCompatibilityCheck: true, PoolSize: 1, KeepAliveTime: -1}
	host, port, _ := net.SplitHostPort(spec.Address)
	// The client would replace an empty host or port with its default.
	if config.Port, _ = strconv.Atoi(port); host == "" || config.Port == 0 {
		return nil, memory.NewNeedsSetupError(message.EngineAddressInvalid.New(spec.Address))
	}
	config.Host = strings.TrimSuffix(spec.Address, ":"+port)
	config.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	if spec.CABundle != "" {
		if config.TLSConfig.RootCAs = x509.NewCertPool(); !config.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(spec.CABundle)) {
			return nil, memory.NewNeedsSetupError(message.EngineCABundleInvalid.New())
		}
	}
	client, err := qdrant.NewClient(config)
	return &Engine{client: client, collection: spec.Collection, embed: embed}, err
}

// Close implements memory.Engine.
func (e *Engine) Close() { _ = e.client.Close() }

// Recall implements memory.Engine. If the embedding model fails, it searches by terms only.
func (e *Engine) Recall(ctx context.Context, scope memory.Scope, query string, limit int) ([]memory.Lesson, error) {
	filter := &qdrant.Filter{Must: []*qdrant.Condition{qdrant.NewMatch("scope", scope.Key())}}
	request := &qdrant.QueryPoints{CollectionName: e.collection, Filter: filter, Limit: new(uint64(max(limit, 1))), WithPayload: qdrant.NewWithPayload(true)}
	if query != "" {
		request.Query, request.Using = qdrant.NewQuerySparse(buildSparseVector(memory.Tokenize(query), func(int) float64 { return 1 })), new(sparseVector)
	}
	if query != "" {
		if dense := e.embedQuery(ctx, query); dense != nil {
			prefetchLimit := new(request.GetLimit() * overfetchFactor)
			request.Prefetch = []*qdrant.PrefetchQuery{
				{Query: request.Query, Using: request.Using, Filter: filter, Limit: prefetchLimit},
				{Query: qdrant.NewQueryDense(dense), Using: new(denseVector), Filter: filter, Limit: prefetchLimit},
			}
			request.Query, request.Using = qdrant.NewQueryFusion(qdrant.Fusion_RRF), nil
		}
	}
	points, err := e.client.Query(ctx, request)
	var lessons []memory.Lesson
	for _, point := range points {
		lessons = append(lessons, parseLesson(point.GetPayload()))
	}
	return lessons, ignoreNotFound(err)
}

// embedQuery returns nil if the embedding model is absent, failing or slow, so the term search still runs.
func (e *Engine) embedQuery(ctx context.Context, query string) []float32 {
	if time.Since(time.Unix(e.embedFailedAt.Load(), 0)) < embedCooldown {
		return nil
	}
	embedCtx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	dense, err := e.embedText(embedCtx, textutil.TruncateRunes(query, memory.MaxChars))
	if err != nil && ctx.Err() == nil {
		e.embedFailedAt.Store(time.Now().Unix())
	}
	return dense
}

// Store implements memory.Engine. The point ID is derived from the scope and the text, so a duplicate overwrites it.
func (e *Engine) Store(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	terms := lesson.ListTerms()
	vectors := map[string]*qdrant.Vector{sparseVector: qdrant.NewVectorSparse(buildSparseVector(terms, func(count int) float64 {
		return memory.ComputeTermWeight(count, float64(len(terms))/assumedAverageTerms)
	}))}
	dense, err := e.embedText(ctx, lesson.Text)
	if err != nil {
		return err
	} else if dense != nil {
		vectors[denseVector] = qdrant.NewVectorDense(dense)
	}
	if err := e.ensureCollection(ctx, len(dense)); err != nil {
		return err
	}
	tags := make([]any, len(lesson.Tags))
	for i, tag := range lesson.Tags {
		tags[i] = tag
	}
	payload, err := qdrant.TryValueMap(map[string]any{
		"scope": scope.Key(), "text": lesson.Text, "tags": tags, "advisor": lesson.Advisor, "time": lesson.Time.UTC().Format(time.RFC3339),
	})
	if err != nil {
		return err
	}
	point := &qdrant.PointStruct{Id: computePointID(scope, lesson), Vectors: qdrant.NewVectorsMap(vectors), Payload: payload}
	_, err = e.client.Upsert(ctx, &qdrant.UpsertPoints{CollectionName: e.collection, Wait: new(true), Points: []*qdrant.PointStruct{point}})
	return err
}

// Forget implements memory.Engine.
func (e *Engine) Forget(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	_, err := e.client.Delete(ctx, &qdrant.DeletePoints{CollectionName: e.collection, Wait: new(true), Points: qdrant.NewPointsSelector(computePointID(scope, lesson))})
	return ignoreNotFound(err)
}

// FindCopy implements memory.Engine.
func (e *Engine) FindCopy(ctx context.Context, scope memory.Scope, lesson memory.Lesson) (memory.Presence, error) {
	points, err := e.client.Get(ctx, &qdrant.GetPoints{CollectionName: e.collection, Ids: []*qdrant.PointId{computePointID(scope, lesson)}, WithPayload: qdrant.NewWithPayload(false)})
	if len(points) > 0 {
		return memory.Present, nil
	}
	return memory.Lost, ignoreNotFound(err)
}

// Probe implements memory.Engine. It creates nothing, and does not call the embedding model.
func (e *Engine) Probe(ctx context.Context, _ memory.Scope) error {
	info, err := e.client.GetCollectionInfo(ctx, e.collection)
	switch code := status.Code(err); {
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		return memory.NewNeedsSetupError(message.EngineKeyRejected.New(err))
	case err != nil:
		return ignoreNotFound(err)
	}
	return e.checkCollection(info)
}

func (e *Engine) checkCollection(info *qdrant.CollectionInfo) error {
	params := info.GetConfig().GetParams()
	if params.GetSparseVectorsConfig().GetMap()[sparseVector] == nil {
		return memory.NewNeedsSetupError(message.EngineForeignCollection.New(e.collection))
	}
	if e.embed != nil && params.GetVectorsConfig().GetParamsMap().GetMap()[denseVector] == nil {
		return memory.NewNeedsSetupError(message.EngineSparseCollection.New(e.collection))
	}
	return nil
}

// ensureCollection creates whichever of the collection and its payload indexes is missing.
func (e *Engine) ensureCollection(ctx context.Context, dimensions int) error {
	info, err := e.client.GetCollectionInfo(ctx, e.collection)
	if status.Code(err) == codes.NotFound {
		dense := map[string]*qdrant.VectorParams{}
		if dimensions > 0 {
			dense[denseVector] = &qdrant.VectorParams{Size: uint64(dimensions), Distance: qdrant.Distance_Cosine}
		}
		err = e.client.CreateCollection(ctx, &qdrant.CreateCollection{
			CollectionName: e.collection, VectorsConfig: qdrant.NewVectorsConfigMap(dense),
			SparseVectorsConfig: qdrant.NewSparseVectorsConfig(map[string]*qdrant.SparseVectorParams{sparseVector: {Modifier: qdrant.Modifier_Idf.Enum()}}),
		})
	} else if err == nil {
		err = e.checkCollection(info)
	}
	for _, field := range []string{"scope", "tags"} {
		if err == nil && info.GetPayloadSchema()[field] == nil {
			_, err = e.client.CreateFieldIndex(ctx, &qdrant.CreateFieldIndexCollection{
				CollectionName: e.collection, Wait: new(true), FieldName: field, FieldType: qdrant.FieldType_FieldTypeKeyword.Enum(),
			})
		}
	}
	return err
}

func (e *Engine) embedText(ctx context.Context, text string) ([]float32, error) {
	if e.embed == nil {
		return nil, nil
	}
	return e.embed(ctx, text)
}

// buildSparseVector indexes terms by hash, so clients need no shared vocabulary. The server applies the IDF.
func buildSparseVector(terms []string, weight func(count int) float64) (indices []uint32, values []float32) {
	counts := map[uint32]int{}
	for _, term := range terms {
		counts[crc32.ChecksumIEEE([]byte(term))]++
	}
	indices = slices.Sorted(maps.Keys(counts))
	for _, index := range indices {
		values = append(values, float32(weight(counts[index])))
	}
	return indices, values
}

func computePointID(scope memory.Scope, lesson memory.Lesson) *qdrant.PointId {
	return qdrant.NewIDUUID(uuid.NewSHA1(uuid.NameSpaceOID, []byte(scope.Key()+memory.ComputeID(lesson.Text))).String())
}

func parseLesson(payload map[string]*qdrant.Value) memory.Lesson {
	lesson := memory.Lesson{Text: payload["text"].GetStringValue(), Advisor: payload["advisor"].GetStringValue()}
	lesson.Time, _ = time.Parse(time.RFC3339, payload["time"].GetStringValue()) // the time is optional
	for _, tag := range payload["tags"].GetListValue().GetValues() {
		lesson.Tags = append(lesson.Tags, tag.GetStringValue())
	}
	return lesson
}

// ignoreNotFound treats a collection that does not exist yet as empty.
func ignoreNotFound(err error) error {
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}
