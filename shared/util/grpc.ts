/** The gRPC status codes that Google's clients throw, and that Vertex AI's API puts in its errors. */

export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  unavailable: 14,
  unauthenticated: 16,
};
