import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimeDomain;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Keeps each line for two seconds, with a timer of each kind. Its arguments name a fault that shows only under load. */
public class Loaded {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.socketTextStream("localhost", 9999)
                .keyBy(line -> line.split(":")[0])
                .process(new Keep(args))
                .name("keep")
                .print();
        env.execute();
    }

    static class Keep extends KeyedProcessFunction<String, String, Long> {
        private final String[] args;
        private transient ListState<String> lines;
        private transient long records;

        Keep(String[] args) {
            this.args = args;
        }

        @Override
        public void open(OpenContext context) {
            ListStateDescriptor<String> descriptor = new ListStateDescriptor<>("lines", Types.STRING);
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofSeconds(2)).build());
            lines = getRuntimeContext().getListState(descriptor);
        }

        @Override
        public void processElement(String line, Context context, Collector<Long> out) throws Exception {
            lines.add(line);
            context.timerService().registerProcessingTimeTimer(context.timerService().currentProcessingTime() + 500);
            context.timerService().registerEventTimeTimer(context.timestamp() + 300);
            boolean isUnderLoad = ++records > 2000;
            switch (isUnderLoad && args.length > 0 ? args[0] : "") {
                case "slow" -> out.collect(slowly(records));
                case "throw" -> throw new IllegalStateException("the password is " + args[1]);
                case "connect" -> new Socket("localhost", Integer.parseInt(args[1])).close();
                default -> { }
            }
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Long> out) throws Exception {
            for (String line : context.timeDomain() == TimeDomain.EVENT_TIME ? lines.get() : List.of("")) {
                time += line.length();
            }
            out.collect(time);
        }

        private static long slowly(long n) {
            for (int i = 0; i < 200_000; i++) {
                n = n * n + i;
            }
            return n;
        }
    }
}
