/* A small host that lives and ends in the way that its arguments say. It releases little. */
#include "common.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 64 };

static const char *SOURCE =
    "kernel void add(global int *data, int amount) {\n"
    "    data[get_global_id(0)] += amount;\n"
    "}\n"
    "kernel void spin(volatile global int *data, int amount) {\n"
    "    while (data[0] != -amount) {}\n"
    "}\n"
    "kernel void greet(global int *data, int amount) {\n"
    "    if (amount) printf(\"kernel %d\\n\", amount); else printf(\"\\xff\\xe9%c!\", 0);\n"
    "}\n";

static cl_mem counting_buffer(void) {
    int values[N];
    for (int i = 0; i < N; i++) values[i] = i;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

static void launch(const char *name, cl_mem buffer, size_t size, int amount, int times) {
    cl_kernel kernel = build_kernel(SOURCE, name);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof amount, &amount));
    while (times--) OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
}

static void check_added(cl_mem buffer, int total) {
    int values[N];
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < N; i++) GIVES(i + total, values[i]);
}

static void *work(void *amount) {
    cl_mem buffer = counting_buffer();
    launch("add", buffer, N, (long)amount, 5);
    check_added(buffer, 5 * (long)amount);
    return NULL;
}

static void *complete_later(void *event) {
    usleep(100000);
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    return NULL;
}

static void use_threads(cl_mem buffer) {
    pthread_t threads[8];
    for (long i = 0; i < 8; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);

    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    launch("add", buffer, N, 3, 1);
    pthread_create(&threads[0], NULL, complete_later, gate);
    check_added(buffer, 3);
}

static void CL_CALLBACK note_thread(cl_event event, cl_int status, void *thread) {
    usleep(200); /* Long enough for another thread to make a call */
    *(pthread_t *)thread = pthread_self();
}

static void *expect_own_callbacks(void *unused) {
    for (int i = 0; i < 20; i++) {
        pthread_t callers[4] = {0};
        cl_event gate = clCreateUserEvent(context, NULL);
        for (int j = 0; j < 4; j++) clSetEventCallback(gate, CL_COMPLETE, note_thread, &callers[j]);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        for (int j = 0; j < 4; j++) TRUE(pthread_equal(callers[j], pthread_self()));
    }
    return NULL;
}

static void use_callbacks(void) {
    pthread_t other;
    pthread_create(&other, NULL, expect_own_callbacks, NULL);
    expect_own_callbacks(NULL);
    pthread_join(other, NULL);
}

static void use_fork(cl_mem buffer) {
    int status;
    if (fork() == 0) {
        launch("add", buffer, N, 100, 1);
        check_added(buffer, 100);
        OK(clReleaseMemObject(buffer));
        work((void *)2);
        exit(0);
    }
    work((void *)7);
    wait(&status);
    GIVES(0, status);
    check_added(buffer, 0);
}

static void use_after_main(void) { work((void *)1); }

int main(int count, char **words) {
    open_device();
    cl_mem buffer = counting_buffer();
    for (int i = 1; i < count; i++) {
        const char *step = words[i];
        if (!strcmp(step, "add")) work((void *)4);
        else if (!strcmp(step, "overrun")) launch("add", buffer, N + 1, 1, 50);
        else if (!strcmp(step, "threads")) use_threads(buffer);
        else if (!strcmp(step, "callbacks")) use_callbacks();
        else if (!strcmp(step, "fork")) use_fork(buffer);
        else if (!strcmp(step, "atexit")) atexit(use_after_main);
        else if (!strcmp(step, "kill")) raise(SIGKILL);
        else if (!strcmp(step, "greet")) launch("greet", buffer, 1, 42, 1);
        else if (!strcmp(step, "bytes")) launch("greet", buffer, 1, 0, 1);
        else if (!strcmp(step, "spin")) launch("spin", buffer, 1, 1, 1);
        else if (!strcmp(step, "print")) puts("host");
        else if (!strcmp(step, "flush")) fflush(stdout);
        else return atoi(step);
    }
    return 0;
}
