package qdrant

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	pb "github.com/qdrant/go-client/qdrant"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"wardcouncil.io/ward/api/v1alpha1"
)

var errNoCollection = status.Error(codes.NotFound, "no such collection")

// store is the state of a fake Qdrant server with one collection.
type store struct {
	info   *pb.CollectionInfo
	points map[string]*pb.PointStruct
}

type collectionsServer struct {
	pb.UnimplementedCollectionsServer
	*store
}

type pointsServer struct {
	pb.UnimplementedPointsServer
	*store
}

// startFakeServer starts the fake server with TLS and an API key.
func startFakeServer(t *testing.T, key string) v1alpha1.QdrantEngine {
	certificateServer := httptest.NewTLSServer(nil) // only for its certificate
	certificateServer.Close()
	var mutex sync.Mutex
	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: certificateServer.TLS.Certificates, MinVersion: tls.VersionTLS12})),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "api-key"), key) {
				return nil, status.Error(codes.Unauthenticated, "invalid api-key")
			}
			mutex.Lock()
			defer mutex.Unlock()
			return handle(ctx, request)
		}))
	state := &store{points: map[string]*pb.PointStruct{}}
	pb.RegisterCollectionsServer(server, collectionsServer{store: state})
	pb.RegisterPointsServer(server, pointsServer{store: state})
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateServer.Certificate().Raw})
	return v1alpha1.QdrantEngine{Address: listener.Addr().String(), TLS: new(true), CABundle: string(authority), Collection: "lessons"}
}

func (c collectionsServer) Get(context.Context, *pb.GetCollectionInfoRequest) (*pb.GetCollectionInfoResponse, error) {
	if c.info == nil {
		return nil, errNoCollection
	}
	return &pb.GetCollectionInfoResponse{Result: c.info}, nil
}

func (c collectionsServer) Create(_ context.Context, request *pb.CreateCollection) (*pb.CollectionOperationResponse, error) {
	params := &pb.CollectionParams{VectorsConfig: request.GetVectorsConfig(), SparseVectorsConfig: request.GetSparseVectorsConfig()}
	c.info = &pb.CollectionInfo{Config: &pb.CollectionConfig{Params: params}, PayloadSchema: map[string]*pb.PayloadSchemaInfo{}}
	return &pb.CollectionOperationResponse{Result: true}, nil
}

func (p pointsServer) applyChange(apply func()) (*pb.PointsOperationResponse, error) {
	if p.info == nil {
		return nil, errNoCollection
	}
	apply()
	return &pb.PointsOperationResponse{}, nil
}

func (p pointsServer) CreateFieldIndex(_ context.Context, request *pb.CreateFieldIndexCollection) (*pb.PointsOperationResponse, error) {
	return p.applyChange(func() { p.info.PayloadSchema[request.GetFieldName()] = &pb.PayloadSchemaInfo{} })
}

func (p pointsServer) Upsert(_ context.Context, request *pb.UpsertPoints) (*pb.PointsOperationResponse, error) {
	return p.applyChange(func() { p.points[request.GetPoints()[0].GetId().GetUuid()] = request.GetPoints()[0] })
}

func (p pointsServer) Delete(_ context.Context, request *pb.DeletePoints) (*pb.PointsOperationResponse, error) {
	return p.applyChange(func() { delete(p.points, request.GetPoints().GetPoints().GetIds()[0].GetUuid()) })
}

func (p pointsServer) Get(_ context.Context, request *pb.GetPoints) (*pb.GetResponse, error) {
	if p.info == nil {
		return nil, errNoCollection
	} else if point := p.points[request.GetIds()[0].GetUuid()]; point != nil {
		return &pb.GetResponse{Result: []*pb.RetrievedPoint{{Id: point.GetId()}}}, nil
	}
	return &pb.GetResponse{}, nil
}

// Query adds up dot products, where a real server fuses ranks.
func (p pointsServer) Query(_ context.Context, request *pb.QueryPoints) (*pb.QueryResponse, error) {
	if p.info == nil {
		return nil, errNoCollection
	}
	searches := request.GetPrefetch()
	if len(searches) == 0 {
		searches = []*pb.PrefetchQuery{{Query: request.GetQuery(), Using: request.Using, Filter: request.GetFilter()}}
	}
	var found []*pb.ScoredPoint
	for _, point := range p.points {
		var score float32
		for _, search := range searches {
			if !slices.ContainsFunc(search.GetFilter().GetMust(), func(c *pb.Condition) bool {
				return point.GetPayload()[c.GetField().GetKey()].GetStringValue() != c.GetField().GetMatch().GetKeyword()
			}) {
				score += computeDotProduct(search.GetQuery().GetNearest(), point.GetVectors().GetVectors().GetVectors()[search.GetUsing()])
			}
		}
		if score > 0 {
			found = append(found, &pb.ScoredPoint{Id: point.GetId(), Payload: point.GetPayload(), Score: score})
		}
	}
	slices.SortFunc(found, func(a, b *pb.ScoredPoint) int { return cmp.Compare(b.GetScore(), a.GetScore()) })
	return &pb.QueryResponse{Result: found[:min(uint64(len(found)), request.GetLimit())]}, nil
}

func computeDotProduct(query *pb.VectorInput, stored *pb.Vector) (sum float32) {
	for i, value := range query.GetDense().GetData() {
		sum += value * stored.GetDense().GetData()[i]
	}
	for i, index := range query.GetSparse().GetIndices() {
		if position := slices.Index(stored.GetSparse().GetIndices(), index); position >= 0 {
			sum += query.GetSparse().GetValues()[i] * stored.GetSparse().GetValues()[position]
		}
	}
	return sum
}
