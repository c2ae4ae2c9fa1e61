/* network.h through ONNX Runtime's C API. The library is opened only when a model is, so vigil
 * starts without it. */
#include "daemon/classify/network.h"
#include "daemon/log.h"

#include <onnxruntime_c_api.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    API_VERSION = 17, /* ONNX Runtime 1.17; every later library serves it too */
    MAX_RANK = 4,
};

struct network {
    OrtSession *session;
    char *input_name, *output_name;
    struct network_shape shape;
    enum provider_choice provider;
};

struct tensor_type {
    ONNXTensorElementDataType element;
    size_t rank;
    int64_t sides[MAX_RANK]; /* -1: any */
};

/* Set once, and kept until the process ends. */
static const OrtApi *ort;
static OrtEnv *environment;
static OrtAllocator *allocator;
static OrtMemoryInfo *host_memory;

static bool succeeded(OrtStatus *status, struct error *error)
{
    if (!status)
        return true;
    const char *message = ort->GetErrorMessage(status);
    error_set(error, ERROR_INVALID, "ONNX Runtime: %.*s", (int)strcspn(message, "\n"), message);
    ort->ReleaseStatus(status);
    return false;
}

/* The makers' recent builds report to Microsoft, and begin before the API can forbid it. This runs
 * before there are threads that could be reading the environment. */
__attribute__((constructor)) static void forbid_telemetry(void)
{
    setenv("ORT_DISABLE_TELEMETRY", "1", true);
}

static void *open_library(void)
{
    const char *named = getenv("VIGIL_ONNXRUNTIME_LIBRARY");
    if (named && *named)
        return dlopen(named, RTLD_NOW);
    /* Debian puts the version into the name, and the makers' releases do not. */
    void *library = dlopen(VIGIL_ONNXRUNTIME_SONAME, RTLD_NOW);
    return library ? library : dlopen("libonnxruntime.so.1", RTLD_NOW);
}

static void open_smallest_session(void)
{
    static const char model[] = "\x08\x07\x42\x02\x10\x0b\x3a\x28" /* the versions, and a graph: */
                                "\x0a\x10\x0a\x01x\x12\x01y\x22\x08Identity" /* y = x */
                                "\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x01"  /* takes x, floats */
                                "\x62\x09\x0a\x01y\x12\x04\x0a\x02\x08\x01"; /* gives y, floats */
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    if (succeeded(ort->CreateSessionOptions(&options), NULL) &&
        succeeded(ort->SetIntraOpNumThreads(options, 1), NULL))
        succeeded(
            ort->CreateSessionFromArray(environment, model, sizeof model - 1, options, &session),
            NULL);
    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
}

/* With its first session, Debian's build registers each operator twice, and complains in a thousand
 * lines. Other threads' messages wait for the stream's lock meanwhile, so none is lost. */
static void register_operators_quietly(void)
{
    flockfile(stderr);
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0) {
        open_smallest_session();
        dup2(saved, STDERR_FILENO);
    }
    if (saved >= 0)
        close(saved);
    if (nowhere >= 0)
        close(nowhere);
    funlockfile(stderr);
}

static bool start_runtime(struct error *error)
{
    void *library = open_library();
    const OrtApiBase *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
    if (!get_base)
        return error_set(error, ERROR_UNAVAILABLE,
                         "cannot load ONNX Runtime (%s); docs/classes.md says how to install it",
                         dlerror());
    if (!(ort = get_base()->GetApi(API_VERSION)))
        return error_set(error, ERROR_FAILED,
                         "ONNX Runtime %s is too old; vigil needs 1.%d or later",
                         get_base()->GetVersionString(), API_VERSION);
    /* Failures come back as statuses, so its own log would only repeat them. */
    if (!succeeded(ort->GetAllocatorWithDefaultOptions(&allocator), error) ||
        !succeeded(ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &host_memory),
                   error) ||
        !succeeded(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "vigil", &environment), error))
        return false;
    succeeded(ort->DisableTelemetryEvents(environment), NULL);
    register_operators_quietly();
    return true;
}

bool network_load_runtime(struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool ok = environment || start_runtime(error);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool is_installed(enum provider_choice provider)
{
    static const char *const names[] = {[PROVIDER_CUDA] = "CUDAExecutionProvider",
                                        [PROVIDER_OPENVINO] = "OpenVINOExecutionProvider",
                                        [PROVIDER_CPU] = "CPUExecutionProvider"};
    char **installed;
    int count;
    bool found = false;
    if (!succeeded(ort->GetAvailableProviders(&installed, &count), NULL))
        return false;
    for (int i = 0; i < count; i++)
        found |= strcmp(installed[i], names[provider]) == 0;
    succeeded(ort->ReleaseAvailableProviders(installed, count), NULL);
    return found;
}

static bool add_provider(OrtSessionOptions *options, enum provider_choice provider,
                         struct error *error)
{
    if (provider == PROVIDER_CPU)
        return true;
    if (provider == PROVIDER_OPENVINO)
        return succeeded(
            ort->SessionOptionsAppendExecutionProvider_OpenVINO_V2(options, NULL, NULL, 0), error);
    /* The default search times every algorithm, so each run could choose differently. */
    const char *key = "cudnn_conv_algo_search", *value = "HEURISTIC";
    OrtCUDAProviderOptionsV2 *cuda = NULL;
    bool ok = succeeded(ort->CreateCUDAProviderOptions(&cuda), error) &&
              succeeded(ort->UpdateCUDAProviderOptions(cuda, &key, &value, 1), error) &&
              succeeded(ort->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda), error);
    if (cuda)
        ort->ReleaseCUDAProviderOptions(cuda);
    return ok;
}

static bool open_session(struct network *network, const void *bytes, size_t size,
                         enum provider_choice provider, struct error *error)
{
    if (!is_installed(provider))
        return error_set(error, ERROR_INVALID, "this build of ONNX Runtime has no %s provider",
                         provider_names[provider]);
    OrtSessionOptions *options = NULL;
    network->provider = provider;
    /* Looks run side by side, each on one thread; the runtime's own threads would spin. */
    bool ok =
        succeeded(ort->CreateSessionOptions(&options), error) &&
        succeeded(ort->SetIntraOpNumThreads(options, 1), error) &&
        add_provider(options, provider, error) &&
        succeeded(ort->CreateSessionFromArray(environment, bytes, size, options, &network->session),
                  error);
    ort->ReleaseSessionOptions(options);
    return ok;
}

static bool open_best_session(struct network *network, const void *bytes, size_t size,
                              struct error *error)
{
    for (enum provider_choice provider = PROVIDER_CUDA; provider < PROVIDER_CPU; provider++) {
        struct error cause;
        if (!is_installed(provider))
            continue;
        if (open_session(network, bytes, size, provider, &cause))
            return true;
        log_warning("the model does not run on %s: %s", provider_names[provider], cause.message);
    }
    return open_session(network, bytes, size, PROVIDER_CPU, error);
}

static bool read_type(const OrtTensorTypeAndShapeInfo *info, struct tensor_type *out,
                      struct error *error)
{
    *out = (struct tensor_type){0};
    return !info || (succeeded(ort->GetTensorElementType(info, &out->element), error) &&
                     succeeded(ort->GetDimensionsCount(info, &out->rank), error) &&
                     succeeded(ort->GetDimensions(info, out->sides, MAX_RANK), error));
}

static bool read_input(struct network *network, struct error *error)
{
    OrtTypeInfo *info = NULL;
    const OrtTensorTypeAndShapeInfo *tensor;
    struct tensor_type type;
    bool ok = succeeded(ort->SessionGetInputTypeInfo(network->session, 0, &info), error) &&
              succeeded(ort->CastTypeInfoToTensorInfo(info, &tensor), error) &&
              read_type(tensor, &type, error);
    ort->ReleaseTypeInfo(info);
    if (!ok)
        return false;
    if (type.element != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || type.rank != 4 ||
        type.sides[0] > 1 || (type.sides[1] != 3 && type.sides[1] != -1) ||
        type.sides[2] > INT16_MAX || type.sides[3] > INT16_MAX)
        return error_set(error, ERROR_INVALID,
                         "its input is not one picture of 1 x 3 x height x width 32-bit floats");
    if (type.sides[2] > 0 && type.sides[3] > 0)
        network->shape = (struct network_shape){(int)type.sides[3], (int)type.sides[2]};
    return true;
}

static bool read_ends(struct network *network, struct error *error)
{
    OrtSession *session = network->session;
    size_t inputs, outputs;
    if (!succeeded(ort->SessionGetInputCount(session, &inputs), error) ||
        !succeeded(ort->SessionGetOutputCount(session, &outputs), error))
        return false;
    if (inputs != 1 || outputs != 1)
        return error_set(error, ERROR_INVALID,
                         "it has %zu inputs and %zu outputs; a detector in YOLOX's or Ultralytics' "
                         "layout has one of each",
                         inputs, outputs);
    return succeeded(ort->SessionGetInputName(session, 0, allocator, &network->input_name),
                     error) &&
           succeeded(ort->SessionGetOutputName(session, 0, allocator, &network->output_name),
                     error) &&
           read_input(network, error);
}

struct network *network_open(const void *bytes, size_t size, enum provider_choice provider,
                             struct error *error)
{
    if (!network_load_runtime(error))
        return NULL;
    struct network *network = calloc(1, sizeof *network);
    if (!network) {
        error_no_memory(error);
        return NULL;
    }
    bool opened = provider == PROVIDER_AUTO ? open_best_session(network, bytes, size, error)
                                            : open_session(network, bytes, size, provider, error);
    if (opened && read_ends(network, error))
        return network;
    network_close(network);
    return NULL;
}

void network_close(struct network *network)
{
    if (!network)
        return;
    allocator->Free(allocator, network->input_name);
    allocator->Free(allocator, network->output_name);
    ort->ReleaseSession(network->session);
    free(network);
}

struct network_shape network_shape(const struct network *network)
{
    return network->shape;
}

const char *network_provider(const struct network *network)
{
    return provider_names[network->provider];
}

static bool read_output(OrtValue *value, struct network_output *out, struct error *error)
{
    OrtTensorTypeAndShapeInfo *info = NULL;
    struct tensor_type type;
    void *values;
    bool ok = succeeded(ort->GetTensorTypeAndShape(value, &info), error) &&
              read_type(info, &type, error) &&
              succeeded(ort->GetTensorMutableData(value, &values), error);
    ort->ReleaseTensorTypeAndShapeInfo(info);
    if (!ok)
        return false;
    if (type.element != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || type.rank != 3 || type.sides[0] != 1)
        return error_set(error, ERROR_INVALID,
                         "its output is not 1 x rows x columns 32-bit floats, as a detector's is");
    *out = (struct network_output){(int)type.sides[1], (int)type.sides[2], values, value};
    return true;
}

bool network_run(struct network *network, float *input, struct network_shape shape,
                 struct network_output *out, struct error *error)
{
    const int64_t sides[] = {1, 3, shape.height, shape.width};
    size_t bytes = sizeof *input * 3 * shape.height * shape.width;
    const char *input_name = network->input_name, *output_name = network->output_name;
    OrtValue *picture = NULL, *result = NULL;
    bool ok = succeeded(ort->CreateTensorWithDataAsOrtValue(host_memory, input, bytes, sides, 4,
                                                            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                                            &picture),
                        error) &&
              succeeded(ort->Run(network->session, NULL, &input_name, &(const OrtValue *){picture},
                                 1, &output_name, 1, &result),
                        error) &&
              read_output(result, out, error);
    ort->ReleaseValue(picture);
    if (!ok)
        ort->ReleaseValue(result);
    return ok;
}

void network_release(struct network_output *output)
{
    ort->ReleaseValue(output->owner);
}
