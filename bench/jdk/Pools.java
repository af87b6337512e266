import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The patterns of pools/patterns.hpp, on ThreadPoolExecutor. */
record Pools(String pattern, int producers, int workers, int capacity, int steps, boolean array)
        implements Bench.Contestant {
    private static final int PRIORITY_LEVELS = 8;
    private static final long TRICKLE_GAP_NANOS = 1_000_000;

    /** Higher priority first, and ties in order of arrival. */
    private record Ranked(int priority, int arrival) implements Runnable, Comparable<Ranked> {
        @Override
        public void run() {
            Worker.countTask();
        }

        @Override
        public int compareTo(Ranked other) {
            return priority != other.priority ? other.priority - priority : arrival - other.arrival;
        }
    }

    private static void churn(int steps) {
        long bits = steps | 1;
        for (int step = 0; step < steps; step++) {
            bits ^= bits << 13;
            bits ^= bits >>> 7;
            bits ^= bits << 17;
        }
        if (bits == 0) throw new AssertionError("this generator never reaches 0; the test keeps the loop");
    }

    /** An array queue needs a bound. Where the work has none, it gets one that is never reached. */
    private BlockingQueue<Runnable> queue(int size) {
        if (pattern.equals("priority")) return new PriorityBlockingQueue<>();
        if (pattern.equals("handoff")) return new SynchronousQueue<>();
        if (array) return new ArrayBlockingQueue<>(capacity != 0 ? capacity : size + producers);
        return capacity != 0 ? new LinkedBlockingQueue<>(capacity) : new LinkedBlockingQueue<>();
    }

    private static void waitForRoom(Runnable task, ThreadPoolExecutor pool) {
        try {
            pool.getQueue().put(task);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    @Override
    public void measure(Sample result) throws Exception {
        measure(result, TRICKLE_GAP_NANOS);
    }

    void warmTrickle(Sample result) throws Exception {
        measure(result, 0);
    }

    private void measure(Sample result, long gapNanos) throws Exception {
        List<Worker> threads = new ArrayList<>();
        ThreadFactory factory = body -> {
            threads.add(new Worker(body));
            return threads.get(threads.size() - 1);
        };
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                workers, workers, 60, TimeUnit.SECONDS, queue(result.size), factory, Pools::waitForRoom);
        pool.prestartAllCoreThreads();
        switch (pattern) {
            case "flow", "priority", "handoff" -> flow(pool, threads, result);
            case "backlog" -> backlog(pool, threads, result);
            case "trickle" -> trickle(pool, threads, result, gapNanos);
            case "futures" -> results(pool, result, result.size);
            case "round_trip" -> results(pool, result, 1);
            default -> throw new IllegalArgumentException("there is no work named " + pattern);
        }
        pool.shutdown();
        for (Worker thread : threads) thread.join();
    }

    private void produce(ThreadPoolExecutor pool, int count) {
        if (pattern.equals("priority")) {
            for (int i = 0; i < count; i++) pool.execute(new Ranked(i % PRIORITY_LEVELS, i));
            return;
        }
        Runnable task = () -> {
            if (steps != 0) churn(steps);
            Worker.countTask();
        };
        for (int i = 0; i < count; i++) pool.execute(task);
    }

    private void flow(ThreadPoolExecutor pool, List<Worker> threads, Sample result) throws Exception {
        int share = (result.size + producers - 1) / producers;
        Phaser start = new Phaser(producers);
        List<Thread> others = new ArrayList<>();
        for (int i = 1; i < producers; i++) {
            others.add(new Thread(() -> {
                while (start.arriveAndAwaitAdvance() >= 0) produce(pool, share);
            }));
        }
        others.forEach(Thread::start);
        result.repeat((long) share * producers, () -> {
            long expected = Worker.total(threads) + (long) share * producers;
            start.arriveAndAwaitAdvance();
            produce(pool, share);
            Worker.await(threads, expected);
        });
        start.forceTermination();
        for (Thread other : others) other.join();
    }

    private void backlog(ThreadPoolExecutor pool, List<Worker> threads, Sample result) throws Exception {
        result.repeat(result.size, () -> {
            long held = Worker.total(threads) + workers;
            CompletableFuture<Void> gate = new CompletableFuture<>();
            for (int i = 0; i < workers; i++) {
                pool.execute(() -> {
                    Worker.countTask();
                    gate.join();
                });
            }
            Worker.await(threads, held);
            produce(pool, result.size);
            gate.complete(null);
            Worker.await(threads, held + result.size);
        });
    }

    private static void trickle(ThreadPoolExecutor pool, List<Worker> threads, Sample result, long gapNanos)
            throws Exception {
        long[] latencies = new long[result.size];
        result.repeat(latencies.length, () -> {
            long expected = Worker.total(threads) + latencies.length;
            for (int i = 0; i < latencies.length; i++) {
                LockSupport.parkNanos(gapNanos);
                int index = i;
                long submitted = System.nanoTime();
                pool.execute(() -> {
                    latencies[index] = System.nanoTime() - submitted;
                    Worker.countTask();
                });
            }
            Worker.await(threads, expected);
        });
        result.percentiles(latencies);
    }

    private static void results(ThreadPoolExecutor pool, Sample result, int batch) throws Exception {
        List<Future<Integer>> futures = new ArrayList<>(batch);
        result.repeat(result.size, () -> {
            long sum = 0;
            for (int next = 1; next <= result.size; futures.clear()) {
                while (futures.size() < batch) {
                    int value = next++;
                    futures.add(pool.submit(() -> value));
                }
                for (Future<Integer> future : futures) sum += future.get();
            }
            Sample.checkEqual(sum, result.size * (result.size + 1L) / 2, "the sum of the results");
        });
    }
}
