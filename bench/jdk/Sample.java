import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** One measurement, as in harness/sample.hpp. */
final class Sample {
    interface Work {
        void run() throws Exception;
    }

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    final int size;
    private final long leastNanos;
    private final Map<String, Double> metrics = new TreeMap<>();

    Sample(int size, long leastNanos) {
        this.size = size;
        this.leastNanos = leastNanos;
    }

    void repeat(long operations, Work work) throws Exception {
        long total = 0;
        long cpuBefore = javaThreadsCpuNanos();
        long start = System.nanoTime();
        long wall;
        do {
            work.run();
            total += operations;
            wall = System.nanoTime() - start;
        } while (wall < leastNanos);
        metrics.put("cpu_ns", (double) (javaThreadsCpuNanos() - cpuBefore) / total);
        metrics.put("wall_ns", (double) wall / total);
    }

    void percentiles(long[] latencies) {
        Arrays.sort(latencies);
        metrics.put("p50_ns", (double) latencies[(latencies.length * 50 - 1) / 100]);
        metrics.put("p99_ns", (double) latencies[(latencies.length * 99 - 1) / 100]);
    }

    static void checkEqual(long found, long expected, String what) {
        if (found != expected) throw new IllegalStateException(what + ": " + found + ", not " + expected);
    }

    /** The figure for the whole process moves in steps of 10 ms. This one is exact, but leaves out the collector. */
    private static long javaThreadsCpuNanos() {
        long total = 0;
        for (long thread : THREADS.getAllThreadIds()) total += Math.max(THREADS.getThreadCpuTime(thread), 0);
        return total;
    }

    @Override
    public String toString() {
        StringBuilder line = new StringBuilder();
        metrics.forEach((metric, value) -> line.append(metric).append('=').append(value).append(' '));
        return line.toString();
    }
}
