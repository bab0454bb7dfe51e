import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.TimeDomain;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.co.BroadcastProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;

/** Keeps each line for two seconds, with a timer of each kind. Its arguments name a fault that needs load. */
public class Loaded {
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DataStream<String> lines = env.socketTextStream("localhost", 9999).name("lines");
        if (List.of(args).contains("rules")) {
            var rules = env.fromData("a rule").broadcast(new MapStateDescriptor<>("rules", Types.STRING, Types.INT));
            lines.connect(rules)
                    .process(new IgnoreRules())
                    .keyBy(line -> line.split(":")[0])
                    .window(TumblingEventTimeWindows.of(Duration.ofSeconds(1)))
                    .reduce((first, second) -> first)
                    .print();
        } else {
            lines.keyBy(line -> line.split(":")[0]).process(new Keep(args)).name("keep").print();
        }
        env.execute();
    }

    static class IgnoreRules extends BroadcastProcessFunction<String, String, String> {
        @Override
        public void processElement(String line, ReadOnlyContext context, Collector<String> out) {
            out.collect(line);
        }

        @Override
        public void processBroadcastElement(String rule, Context context, Collector<String> out) {}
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
