import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;

/** Recursive Fibonacci with a fork at every call, on two workers. Its result is a field, so that nothing is boxed. */
@SuppressWarnings("serial")
final class Fibonacci extends RecursiveAction {
    private final int n;
    private long value;

    private Fibonacci(int n) {
        this.n = n;
    }

    private static long forking(int n) {
        if (n < 2) return n;
        Fibonacci forked = new Fibonacci(n - 1);
        forked.fork();
        long other = forking(n - 2);
        forked.join();
        return forked.value + other;
    }

    @Override
    protected void compute() {
        value = forking(n);
    }

    private static long iterating(int n) {
        long current = 0;
        long next = 1;
        for (int i = 0; i < n; i++) {
            next += current;
            current = next - current;
        }
        return current;
    }

    static void measure(Sample result) throws Exception {
        ForkJoinPool pool = new ForkJoinPool(2);
        result.repeat(iterating(result.size + 1) - 1, () -> {
            Fibonacci root = new Fibonacci(result.size);
            pool.invoke(root);
            Sample.checkEqual(root.value, iterating(result.size), "the Fibonacci number");
        });
        pool.shutdown();
    }
}
