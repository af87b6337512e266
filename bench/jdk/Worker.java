import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/** A pool's thread that counts its own tasks, as harness/tally.hpp does. */
final class Worker extends Thread {
    private static final long PATIENCE_NANOS = 30_000_000_000L;
    private static final int MIDDLE = 16;

    /** Only the middle element is used: the rest keep other data off its cache line. */
    private final AtomicLongArray counter = new AtomicLongArray(2 * MIDDLE);

    Worker(Runnable body) {
        super(body);
    }

    static void countTask() {
        AtomicLongArray own = ((Worker) Thread.currentThread()).counter;
        own.setRelease(MIDDLE, own.getPlain(MIDDLE) + 1);
    }

    static long total(List<Worker> workers) {
        long sum = 0;
        for (Worker worker : workers) sum += worker.counter.get(MIDDLE);
        return sum;
    }

    static void await(List<Worker> workers, long expected) {
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        while (total(workers) < expected && System.nanoTime() < deadline) LockSupport.parkNanos(50_000);
        Sample.checkEqual(total(workers), expected, "tasks run");
    }
}
